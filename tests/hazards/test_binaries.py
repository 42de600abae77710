"""Programs that are built in unusual ways, or cannot take the runtime."""

import os
import shutil

import pytest

from hazards.harness import WORK_MS, program, worker

BUILDS = {
    "non-pie": ("-no-pie", "-fno-pie"),
    "no-plt": ("-fno-plt", "-Wl,-z,now"),
    "split-dwarf": ("-gdwarf-5", "-gsplit-dwarf"),
    "compressed-dwarf": ("-gdwarf-5", "-gz"),
}


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_names_and_lines(trial, flags):
    profile = trial.compare(worker("work", *flags))
    profile.expect("main work")
    profile.expect_whole("main work spin count_to")
    files = profile.recording.query("select distinct file from frames where function = 'work' and line > 0")
    assert [os.path.basename(row["file"]) for row in files] == ["worker.c"]


def test_stripped(trial):
    profile = trial.compare(worker("work", "-s"))
    profile.expect("__libc_start_main")
    leaves = [ns for path, ns in profile.stacks.items() if path[-1].startswith("worker+0x")]
    assert max(leaves) / 1e6 > 0.7 * WORK_MS, "the addresses of one function were not gathered under one name"


def test_generated_code(trial):
    (trial.directory / "maps").touch()
    (trial.directory / "maps").chmod(0o666)  # it runs as two users
    try:
        profile = trial.compare(program("generated_code.c"))
    finally:
        for path in (trial.directory / "maps").read_text().split():
            os.unlink(path)
    profile.expect("main run_generated")
    profile.expect("main jitted_loop called_back")
    assert profile.ms("run_generated jitted_loop") > 0.7 * WORK_MS


def expect_sampled_from_outside(trial, profile, function):
    """The recorder has to find such a process first, so its first milliseconds have no call path."""
    if trial.mode.uses_timers:
        profile.expect_loss("got no perf event")
    else:
        assert 0 < profile.ms(f"main {function}") < 1.2 * WORK_MS, profile.describe()


def test_static_program_with_a_dynamic_child(trial):
    profile = trial.compare(worker("in_static", "-static"), worker("work"))
    profile.expect("main work")
    expect_sampled_from_outside(trial, profile, "in_static")


@pytest.mark.parametrize("parent", ["none", "dynamic", "static"])
def test_musl(trial, parent):
    parents = {"none": (), "dynamic": (worker("work"),), "static": (worker("in_static", "-static"),)}
    profile = trial.compare(*parents[parent], worker("in_musl", compiler="musl-gcc"), "true")
    expect_sampled_from_outside(trial, profile, "in_musl")
    if parent == "dynamic":
        profile.expect("main work")


def test_started_through_a_link_to_the_loader(trial):
    """A loader has no interpreter, like a static program. The static one here makes the recorder look."""
    (loader := trial.directory / "start").symlink_to("/lib64/ld-linux-x86-64.so.2")
    profile = trial.compare(worker("in_static", "-static-pie"), loader, worker("work"))
    profile.expect("main work")
    expect_sampled_from_outside(trial, profile, "in_static")


def test_started_through_musls_loader(trial):
    profile = trial.compare("/lib/ld-musl-x86_64.so.1", worker("in_musl", compiler="musl-gcc"))
    expect_sampled_from_outside(trial, profile, "in_musl")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a program that is another user's")
@pytest.mark.parametrize("is_child", [False, True])
def test_setuid(trial, is_child):
    privileged = shutil.copy(worker("in_setuid"), trial.directory)
    os.chown(privileged, 1, 1)
    os.chmod(privileged, 0o4755)
    profile = trial.compare(*[worker("work")] * is_child, privileged)
    profile.expect_loss("set-user-ID")
    if is_child:
        profile.expect("main work")
