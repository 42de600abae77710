"""Children of every kind, and programs that rearrange their descriptors and environment."""

import os
import time

import pytest

from hazards.harness import WORK_MS, Profile, program, worker
from support.product import Recording, run
from support.programs import require

WAYS = "by_vfork", "by_spawn", "by_system", "by_popen", "by_exec"


def test_fork_from_a_threaded_process(trial):
    profile = trial.compare(program("fork_threaded.c"))
    profile.expect("main in_parent")
    profile.expect("forker in_child")
    profile.expect("childs_thread in_childs_thread")
    assert profile.count_apart("in_parent", "in_child", "in_childs_thread") == (2, 3)
    assert profile.recording.value("select count(distinct pid) from samples") == 21


def test_fork_from_a_large_process(trial):
    profile = trial.compare(program("fork_large.c"))
    profile.expect("main fork_often", profile.measured_ms("fork_often"))
    profile.expect("main in_child")


@pytest.mark.parametrize("flags", [(), ("-DCLEAR_ENVIRONMENT",)], ids=["inherited", "cleared"])
def test_every_way_to_start_a_program(trial, flags):
    profile = trial.compare(program("start_children.c", *flags), *map(worker, WAYS))
    for function in (*WAYS, "after_failed_exec"):
        profile.expect(f"main {function}")
    assert profile.count_apart(*WAYS, "after_failed_exec") == (5, 6)
    assert profile.ms() < 7.5 * WORK_MS, "time from before an exec was counted again"


def test_a_shell_that_cannot_be_given_the_runtime_is_reported(trial):
    trial.compare(program("threaded_system.c"), worker("work")).expect_loss("system or popen")


def test_exec_from_a_thread(trial):
    profile = trial.compare(program("exec_from_thread.c"), worker("work"))
    profile.expect("replace before_exec")
    profile.expect("main work")
    assert profile.count_apart("before_exec", "work") == (1, 2)


def test_a_brief_daemon_is_waited_for(trial):
    profile = trial.compare(program("daemon.c"))
    profile.expect("main in_daemon")
    assert "background" not in profile.recording.result.stderr


def test_a_lasting_daemon_is_recorded_in_the_background(once):
    go = once.directory / "go"
    os.mkfifo(go)
    recording = once.record(program("daemon.c"), go).recording
    assert "goes on in the background" in recording.result.stderr
    assert Profile(recording).ms("in_daemon") == 0
    os.close(os.open(go, os.O_WRONLY | os.O_NONBLOCK))
    deadline = time.monotonic() + 30
    while Profile(recording).ms("in_daemon") < 0.8 * WORK_MS and time.monotonic() < deadline:
        time.sleep(0.1)
    Profile(recording).expect("main in_daemon")


def test_closing_and_replacing_descriptors(trial):
    profile = trial.compare(program("descriptors.c"))
    for calls in ("main after_closing", "thread_body in_thread", "main in_child"):
        profile.expect(calls)


def test_running_out_of_descriptors(trial):
    profile = trial.compare(program("no_descriptors_left.c"))
    profile.expect("thread_body in_thread")
    profile.expect_loss("forked processes were not sampled")


def test_changing_directory_with_relative_paths(trial):
    (trial.directory / "relative").symlink_to(worker("work"))
    script = f"./relative && cd / && env -i {worker('by_exec')}"
    result = run(
        *trial.wavelens, "record", "-o", "here.wl", *trial.flags, "sh", "-c", script, cwd=trial.directory
    )
    assert (result.returncode, result.stdout) == (0, "worked\nworked\n")
    profile = Profile(Recording(trial.directory / "here.wl"))
    profile.expect("main work")
    profile.expect("main by_exec")


@pytest.mark.parametrize(
    "tracer",
    [
        ("strace", "-f", "-o", "/dev/null"),
        ("gdb", "-nx", "-batch-silent", "-return-child-result", "-ex", "run"),
    ],
    ids=lambda words: words[0],
)
def test_a_program_under_a_tracer(once, tracer):
    require(tracer[0])
    once.require(*tracer, "true")
    profile = once.compare(*tracer, worker("work"))
    profile.expect("main work")


def test_no_sample_lies_outside_the_run(trial):
    recording = trial.record(worker("work")).recording
    wall_ns = int(recording.value("select value from facts where key = 'wall_ns'"))
    [span] = recording.query("select min(ts) as first, max(ts) as last from samples")
    assert 0 <= span["first"] < span["last"] <= wall_ns
