"""A recording that runs out of room harms neither the program nor what was recorded before."""

import shlex

import pytest

from hazards.harness import Profile, program
from support.product import Recording, run

PRIVATE_MOUNTS = "unshare", "--map-root-user", "--mount"


def record_on_small_disk(trial, ending):
    trial.require(*PRIVATE_MOUNTS, "true")
    command = *trial.wavelens, "record", "-o", "disk/run.wl", *trial.flags
    command += program("fill_disk.c"), "disk/filler", ending
    script = f"mkdir disk && mount -t tmpfs -o size=2m none disk && {shlex.join(map(str, command))}"
    result = run(*PRIVATE_MOUNTS, "sh", "-c", script + " && cp -r disk/run.wl .", cwd=trial.directory)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert "No space left" in result.stderr
    return Profile(Recording(trial.directory / "run.wl"))


@pytest.mark.parametrize("ending", ["stay", "free"])
def test_full_disk(once, ending):
    """Even if the disk stays full, a little fits in the space that the recorder had set aside."""
    profile = record_on_small_disk(once, ending)
    for calls in ("main before_full", "main work_in_child while_full", "main at_the_end"):
        profile.expect(calls)


def record_with_file_limit(trial, *command, status):
    limited = "prlimit", "--fsize=12000:unlimited", *trial.wavelens
    result = run(*limited, "record", "-o", "run.wl", *trial.flags, *command, cwd=trial.directory)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    return Profile(Recording(trial.directory / "run.wl"))


def test_limit_on_file_size(once):
    """The program lifts the limit for itself, and so gets a ring although its parent had none."""
    profile = record_with_file_limit(
        once, "prlimit", "--fsize=unlimited", program("varied_stacks.c"), status=0
    )
    profile.expect("main before_growth")
    profile.expect_loss("could not be written")


def test_limit_on_file_size_that_leaves_no_room_for_a_ring(once):
    record_with_file_limit(once, program("endings.c"), "_exit", status=7).expect_loss("ulimit -f")
