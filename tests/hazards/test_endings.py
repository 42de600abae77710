"""However a run ends, what was measured is kept."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from hazards.harness import EVERYTHING, MS, TICK_MS, Profile, Trial, program
from support.modes import PERF
from support.product import ROOT, Recording, run, wavelens

ENDINGS = {
    "_exit": 7,
    "abort": -signal.SIGABRT,
    "segfault": -signal.SIGSEGV,
    "trap": -signal.SIGTRAP,
    "SIGTERM": -signal.SIGTERM,
    "SIGKILL": -signal.SIGKILL,
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_ending(trial, ending):
    profile = trial.compare("prlimit", "--core=0", program("endings.c"), ending, status=ENDINGS[ending])
    profile.expect("main in_main")
    profile.expect("thread_body in_thread")


class SteadyRun:
    """steady.c under a recorder, in a process group of their own."""

    def __init__(self, trial, binary):
        self.recording = Recording(trial.directory / "steady.wl")
        command = *trial.wavelens, "record", "-o", self.recording.path, *trial.flags, "--", binary
        self.recorder = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        self.progress = []  # pairs of the time in seconds and the CPU time in milliseconds

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.recorder.__exit__(*exception)

    def follow(self, seconds=None):
        """Reads the program's progress for so long, or to its end."""
        for line in self.recorder.stdout:
            pid, now, cpu_us = line.split()
            self.pid = int(pid)
            self.progress.append((float(now), int(cpu_us) / 1000))
            if seconds is not None and float(now) - self.progress[0][0] > seconds:
                return

    def signal_both(self, number):
        """Returns the CPU time that the program had used a second earlier."""
        moment = time.monotonic()
        os.killpg(self.recorder.pid, number)
        self.follow()
        assert self.recorder.wait() == -number
        return max((ms for when, ms in self.progress if when < moment - 1), default=0)

    def expect_all(self):
        assert Profile(self.recording).ms() > self.progress[-1][1] - 2 * TICK_MS


def test_killing_the_program_loses_nothing(trial):
    with SteadyRun(trial, program("steady.c")) as steady:
        steady.follow(0.1)
        os.kill(steady.pid, signal.SIGKILL)
        steady.follow()
    assert steady.recorder.returncode == -signal.SIGKILL
    steady.expect_all()


def test_terminating_both_loses_nothing(trial):
    with SteadyRun(trial, program("steady.c")) as steady:
        steady.follow(0.1)
        steady.signal_both(signal.SIGTERM)
    steady.expect_all()


def test_killing_both_loses_at_most_a_second(trial):
    with SteadyRun(trial, program("steady.c")) as steady:
        steady.follow(1.3)
        safe_ms = steady.signal_both(signal.SIGKILL)
    assert Profile(steady.recording).ms("main steady_work") > safe_ms - 2 * TICK_MS > 0


def test_the_program_outlives_a_killed_recorder(once):
    with SteadyRun(once, program("steady.c")) as steady:
        steady.follow(0.1)
        steady.recorder.kill()
        steady.follow(2.5)  # long enough to fill its ring
        assert steady.progress[-1][0] - steady.progress[0][0] > 2.5


@pytest.mark.long
@pytest.mark.parametrize(
    ("once", "seconds"), [((), 60), (EVERYTHING, 16)], ids=["plain", "everything"], indirect=["once"]
)
def test_names_survive_a_kill_and_the_loss_of_binary_and_source(once, seconds):
    sources = once.directory / "sources"
    shutil.copytree(ROOT / "tests/hazards/programs", sources)
    assert run("gcc", "-O2", "-g", "steady.c", "-o", "steady", cwd=sources).returncode == 0
    lines = (sources / "steady.c").read_text().split("\n")
    [hot_line] = [number for number, line in enumerate(lines, 1) if "the hot line" in line]
    with SteadyRun(once, sources / "steady") as steady:
        steady.follow(seconds)
        safe_ms = steady.signal_both(signal.SIGKILL)
    shutil.rmtree(sources)
    shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)

    assert "steady_work" in wavelens("report", steady.recording.path).stdout
    on_line = steady.recording.value(
        "select sum(value) from samples join frames using (stack) where metric = 'cpu_time' "
        f"and function = 'steady_work' and file like '%/steady.c' and line = {hot_line}"
    )
    assert on_line / MS > 0.97 * safe_ms


@pytest.mark.parametrize("extras", [(), ("--heap=exact",), ("--io",), ("--event", "page-faults@5")], ids=str)
def test_the_time_after_the_last_sample_does_not_go_to_the_last_event(tmp_path, extras):
    # At this rate 60 ms of the work come after the last of its three samples.
    profile = Trial(tmp_path, PERF, 10, extras).record(program("last_words.c"))
    profile.expect("main work", ms=360)


@pytest.mark.parametrize("extras", [(), ("--io",)], ids=str)
def test_the_time_after_the_last_sample_does_not_go_to_a_brief_visit_to_the_kernel(tmp_path, extras):
    profile = Trial(tmp_path, PERF, 10, extras).record(program("lost_period.c"))
    *earlier, last = profile.recording.query(
        "select function, value from samples join frames using (stack) "
        "where metric = 'cpu_time' and function in ('work', 'visit_kernel') order by ts"
    )
    # Now and then the third period does find the thread between two calls.
    periods = [sample for sample in earlier if sample["value"] > 90 * MS]
    assert last["function"] == periods[-1]["function"], (earlier, last)
