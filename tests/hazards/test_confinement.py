"""Containers, and limits on what a process may have."""

import os
from pathlib import Path

from hazards.harness import program, worker
from support.modes import UNPRIVILEGED
from support.programs import build

CONTAINER = "unshare", "--map-root-user", "--pid", "--fork", "--mount", "--net"


def test_processes_with_the_same_pid_in_their_namespaces(trial):
    trial.require(*CONTAINER, "true")
    profile = trial.compare(program("containers.c"))
    profile.expect("contained in_first")
    profile.expect("contained in_second")
    assert profile.count_apart("in_first", "in_second") == (2, 2)


def test_a_program_that_exists_only_in_a_container(trial):
    trial.require(*CONTAINER, "true")
    script = f"mount -t tmpfs none /mnt && cp {worker('work')} /mnt/inside && /mnt/inside"
    trial.compare(*CONTAINER, "sh", "-c", script).expect("main work")


def test_a_container_that_hides_the_runtime(trial):
    trial.require(*CONTAINER, "true")
    installation = trial.wavelens[-1].parents[1]
    script = f"mount -t tmpfs none {installation}/lib && {worker('work')}"
    trial.compare(*CONTAINER, "sh", "-c", script).expect_loss("could not read wavelens's library")


def test_no_locked_memory(trial):
    """More threads than the kernel's own allowance for perf events has room for, on a small machine."""
    command = "prlimit", "--memlock=0", program("many_threads.c"), 600, 600
    profile = trial.compare(*command)
    profile.expect("last in_last_thread")
    assert (
        profile.recording.value("select count(distinct track) from samples where metric = 'cpu_time'") == 603
    )
    allowed_pages = int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text()) // 4 * os.cpu_count()
    is_enforced = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) >= 0
    if trial.mode == UNPRIVILEGED and is_enforced and allowed_pages < 600:
        profile.expect_loss("got no perf event")


def test_perf_events_refused_to_the_program_alone(trial):
    profile = trial.compare(build("tests/support/refuse_perf.c"), "errno", worker("work"))
    profile.expect("main work")
    if not trial.mode.uses_timers:
        profile.expect_loss("got no perf event")
