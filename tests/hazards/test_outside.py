"""The hazardous programs while they are sampled from outside, and while the recording starts and stops."""

import pytest

from hazards.harness import Profile, Trial, own_errors, plugin, program, worker
from support.attaching import attached, running, tell, wait_until_reading
from support.modes import PERF, UNPRIVILEGED

# Each with a call path that it is in for long.
PROGRAMS = {
    "exceptions": (lambda: [program("exceptions.cpp")], "main in_catch()"),
    "long_jumps": (lambda: [program("long_jumps.c")], "main after_jumps"),
    "contexts": (lambda: [program("contexts.c")], "second in_second"),
    "cancel_threads": (lambda: [program("cancel_threads.c")], "wait_for_ever clean_up in_cleanup"),
    "no_retry": (lambda: [program("no_retry.c")], "main work_and_wait"),
    "own_handlers": (lambda: [program("own_handlers.c")], "main fault on_fault in_fault_handler"),
    "raise_often": (lambda: [program("raise_often.c")], "main raise_often"),
    "blocked_signals": (lambda: [program("blocked_signals.c")], "main after_waiting"),
    "small_stack": (lambda: [program("small_stack.c", "-Wl,-z,now")], "fill_stack near_the_end"),
    "big_stacks": (lambda: [program("big_stacks.c")], "under_deep_stack"),
    "many_threads": (lambda: [program("many_threads.c"), 3000, 4], "last in_last_thread"),
    "fork_threaded": (lambda: [program("fork_threaded.c")], "main in_parent"),
    "exec_from_thread": (lambda: [program("exec_from_thread.c"), worker("work")], "main work"),
    "descriptors": (lambda: [program("descriptors.c")], "main after_closing"),
    "load_libraries": (
        lambda: [program("load_libraries.c"), plugin("in_first", 100_000), plugin("in_other", 100_001)],
        "churn",
    ),
}


@pytest.mark.parametrize("mode, rate", [(PERF, 10_000), (UNPRIVILEGED, 1000)], ids=str)
@pytest.mark.parametrize("name", PROGRAMS)
def test_attached(name, mode, rate, tmp_path):
    make_command, calls = PROGRAMS[name]
    alone = Trial(tmp_path, mode, rate).alone(*make_command())
    with running(
        *mode.prefix, "sh", "-c", 'read go; exec "$@"', "sh", *make_command(), cwd=tmp_path
    ) as process:
        wait_until_reading(process)
        with attached(tmp_path, process.pid, "-F", rate, mode=mode) as recording:
            tell(process)
            stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, stdout) == (0, alone.stdout)
    assert own_errors(type(alone)((), 0, stdout, stderr)) == own_errors(alone)
    assert Profile(recording).ms(calls) > 0, Profile(recording).describe()


@pytest.mark.parametrize(
    "flags", [("--every", "10ms", "--duration", "5ms"), ("--duration", "20ms"), ("--paused",)], ids=" ".join
)
@pytest.mark.parametrize("name", PROGRAMS)
def test_in_windows(name, flags, tmp_path):
    trial = Trial(tmp_path, PERF, 10_000, ("--heap", "--io", "--locks", *flags))
    profile = trial.compare(*PROGRAMS[name][0]())
    assert (profile.ms() == 0) == (flags == ("--paused",))


def test_windows_that_close_while_a_new_library_is_being_unwound(tmp_path):
    """The library may be gone by the next sample. Each run has a few hundred closings."""
    trial = Trial(tmp_path, PERF, 10_000, ("--every", "2ms", "--duration", "1ms"))
    command = (
        program("load_libraries.c", "-DCHURN_MS=400"),
        plugin("in_first", 5000),
        plugin("in_other", 5001),
    )
    for _ in range(5):
        assert trial.record(*command).ms("churn") > 0
