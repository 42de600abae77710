"""Sampling from outside: `record -p`, and programs that cannot load the runtime."""

import os
import shlex
import signal
from pathlib import Path

import pytest

from support.attaching import WORK_NS, ask, attached, running, server, tell, wait_until, wait_until_reading
from support.modes import PERF, SECCOMP, UNPRIVILEGED
from support.product import WAVELENS, Recording, cpu_under, is_whole, record, run, wavelens
from support.pythons import VERSIONS, python

EVERYTHING = "first deep thread children"
WORKERS = ("first", "at_bottom", "in_thread", "in_child", "after_exec")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be another user")


def check_workers(recording):
    stacks = recording.stacks()
    assert {name: cpu_under(stacks, name) for name in WORKERS} == pytest.approx(
        dict.fromkeys(WORKERS, WORK_NS), rel=0.1
    )
    whole = sum(ns for path, ns in stacks.items() if is_whole(path) and set(path) & set(WORKERS))
    assert whole > 0.97 * sum(cpu_under(stacks, name) for name in WORKERS)
    assert max(path.count("deep") for path in stacks) == 301


def state_of(pid):
    """What a debugger or an injected library would leave its mark on."""
    status = Path(f"/proc/{pid}/status").read_text().split("\n")
    kept = ("TracerPid", "Threads", "SigBlk", "SigIgn", "SigCgt", "SigPnd")
    code = [line for line in Path(f"/proc/{pid}/maps").read_text().split("\n") if "xp " in line]
    return [line for line in status if line.startswith(kept)], code, sorted(os.listdir(f"/proc/{pid}/fd"))


@pytest.mark.parametrize("mode", [PERF, UNPRIVILEGED], ids=str)
def test_a_process_and_its_children(mode, tmp_path):
    with running(*mode.prefix, server()) as process:
        ask(process, "second thread")
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) == 1)  # a joined thread lingers
        before = state_of(process.pid)
        with attached(tmp_path, process.pid, mode=mode) as recording:
            ask(process, EVERYTHING)
        assert state_of(process.pid) == before
        ask(process, "third")
        process.stdin.close()
        assert process.wait(10) == 7
    check_workers(recording)
    assert not {"second", "third"} & {name for path in recording.stacks() for name in path}
    assert recording.value("select count(*) from tracks where kind = 'process'") == 3
    assert "--paused" in recording.result.stderr


def test_children_that_are_there_already(tmp_path):
    with running("sh", "-c", f"{shlex.quote(str(server()))}; exit") as shell:
        ask(shell, "second")
        with attached(tmp_path, shell.pid) as recording:
            ask(shell, "first")
    assert cpu_under(recording.stacks(), "first") == pytest.approx(WORK_NS, rel=0.05)
    assert cpu_under(recording.stacks()) == pytest.approx(WORK_NS, rel=0.05)


@needs_root
@pytest.mark.parametrize("mode, name", [(PERF, "in_kernel"), (UNPRIVILEGED, "[in the kernel]")], ids=str)
def test_time_in_the_kernel(mode, name, tmp_path):
    if mode is UNPRIVILEGED and int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2:
        pytest.skip("every user may sample the kernel here")
    with running(*mode.prefix, server()) as process:
        wait_until_reading(process)
        with attached(tmp_path, process.pid, mode=mode) as recording:
            ask(process, "kernel")
    assert cpu_under(recording.stacks(), name) == pytest.approx(WORK_NS, rel=0.1)
    assert ("time in the kernel has no call path" in recording.losses()) == (mode is UNPRIVILEGED)


def test_it_ends_when_the_time_is_up_or_the_process_ends(tmp_path):
    with running(server()) as process:
        wait_until_reading(process)
        wavelens("record", "-o", tmp_path / "timed.wl", "-p", process.pid, "--duration", "0.3")
        assert cpu_under(Recording(tmp_path / "timed.wl").stacks("wait_time"), "main") == pytest.approx(
            300e6, rel=0.15
        )
        with running(WAVELENS, "record", "-o", tmp_path / "whole.wl", "-p", process.pid) as recorder:
            recorder.stderr.readline()
            process.stdin.close()
            assert recorder.wait(30) == 0
    assert Recording(tmp_path / "whole.wl").losses() == ""


def test_killing_the_recorder_does_not_harm_the_process(tmp_path):
    with running(server()) as process:
        wait_until_reading(process)
        with running(
            WAVELENS, "record", "-o", tmp_path / "run.wl", "-p", process.pid, "-F", "10000"
        ) as recorder:
            recorder.stderr.readline()
            ask(process, "kernel")
            tell(process, "first")
            recorder.send_signal(signal.SIGKILL)
        assert process.stdout.readline() == "first\n"


PYTHON_SERVER = """
import sys, threading, time
import numpy as np

class Job:
    def compute(self):
        end = time.thread_time() + 0.3
        while time.thread_time() < end:
            for _ in range(5000):
                pass

    def sort(self):
        np.sort(values)

values = np.random.random(5_000_000)
for line in sys.stdin:
    thread = threading.Thread(target=Job().compute)
    thread.start()
    thread.join()
    Job().sort()
    print(line, end="", flush=True)
"""


@pytest.mark.parametrize(
    "version, mode", [*((version, PERF) for version in VERSIONS), ("3.12", SECCOMP)], ids=str
)
def test_python_stacks(version, mode, tmp_path):
    script = tmp_path / "server.py"
    script.write_text(PYTHON_SERVER)
    with running(python(version), script) as process:
        wait_until_reading(process)
        with attached(tmp_path, process.pid, mode=mode) as recording:
            ask(process, "go")
    stacks = recording.stacks()
    computing = {path: ns for path, ns in stacks.items() if "Job.compute" in path}
    assert cpu_under(computing, "Thread.run") == pytest.approx(WORK_NS, rel=0.1)
    assert cpu_under(recording.stacks("wait_time"), "Thread.join") > 0.5 * WORK_NS
    if mode is SECCOMP:
        assert "no perf event" in recording.losses()
        return
    assert all(map(is_whole, computing))
    in_numpy = {path: ns for path, ns in stacks.items() if "array_sort" in path}
    assert cpu_under(in_numpy, "Job.sort") > 0.6 * cpu_under(in_numpy) > 0


ALTERNATING = """
import time

def compute():
    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        sum(range(100))

def nap():
    time.sleep(0.002)

input()
for _ in range(400):
    compute()
    nap()
print("go", flush=True)
input()
"""


def test_python_time_does_not_go_to_the_sleep_that_follows(tmp_path):
    with running(python("system"), "-c", ALTERNATING) as process:
        wait_until_reading(process)
        with attached(tmp_path, process.pid) as recording:
            ask(process, "go")
    stacks = recording.stacks()
    assert cpu_under(stacks, "nap") < 0.25 * cpu_under(stacks)
    # Reading the thread's clock is a system call, which only root's samples see.
    unseen = 0 if os.geteuid() == 0 else min(cpu_under(stacks, "[in the kernel]"), 200e6)
    assert cpu_under(stacks, "compute") + cpu_under(stacks, "[Python frames missed]") + unseen > 300e6


def test_an_orphan_is_followed_and_what_is_missed_is_said(tmp_path):
    script = f"read go; (echo first | {shlex.quote(str(server()))} &); read go; "
    script += "for i in $(seq 600); do /bin/true; done; echo go; read go"
    with running("bash", "-c", script, start_new_session=True) as shell:
        wait_until_reading(shell)
        with attached(tmp_path, shell.pid) as orphaned:
            ask(shell, "first")
        with attached(tmp_path, shell.pid) as brief:
            ask(shell, "go")
    assert cpu_under(orphaned.stacks(), "first") > 0.7 * WORK_NS
    assert "before they could be found" in brief.losses()


def test_exec_from_a_thread_of_a_static_program_counts_its_time_once(tmp_path):
    recording = record(tmp_path, server("-static"), input="replace")
    assert cpu_under(recording.stacks()) == pytest.approx(2 * WORK_NS, rel=0.1)


@pytest.mark.parametrize("mode", [PERF, UNPRIVILEGED], ids=str)
@pytest.mark.parametrize(
    "launcher", [(), ("sh", "-c", '"$0"; exit'), ("env",)], ids=["itself", "child", "exec"]
)
def test_a_static_program_is_sampled_with_no_flag(mode, launcher, tmp_path):
    recording = mode.record(tmp_path, *launcher, server("-static"), input=EVERYTHING, status=7)
    check_workers(recording)
    assert "unsampled" not in recording.losses()


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=str)
def test_a_program_for_musl(flags, tmp_path):
    stacks = record(tmp_path, server(*flags, compiler="musl-gcc"), input="first", status=7).stacks()
    assert sum(ns for path, ns in stacks.items() if "main" in path and "first" in path) == pytest.approx(
        WORK_NS, rel=0.1
    )


def test_without_perf_events_the_total_is_still_true(tmp_path):
    recording = SECCOMP.record(tmp_path, server("-static"), input="first", status=7)
    assert cpu_under(recording.stacks(), "[not sampled]") == pytest.approx(WORK_NS, rel=0.1)
    assert "no perf event" in recording.losses()


def refusal(directory, pid, launcher=(WAVELENS,)):
    result = run(*launcher, "record", "-o", directory / "run.wl", "-p", pid)
    assert result.returncode == 1
    assert not (directory / "run.wl").exists()
    return " ".join(result.stderr.split())


@needs_root
def test_a_refusal_names_the_missing_permission(tmp_path):
    nobody = UNPRIVILEGED.wavelens(tmp_path)
    with running(server()) as process:
        message = refusal(tmp_path, process.pid, nobody)
        assert "belongs to user 0" in message and "CAP_SYS_PTRACE" in message
    code = "import ctypes; ctypes.CDLL(None).prctl(4, 0); input()"
    with running(*UNPRIVILEGED.prefix, python("system"), "-c", code) as process:
        wait_until_reading(process)
        message = refusal(tmp_path, process.pid, nobody)
        assert "not dumpable" in message and "CAP_SYS_PTRACE" in message


def test_a_process_that_is_not_there(tmp_path):
    with running("true") as process:
        wait_until(lambda: ") Z " in Path(f"/proc/{process.pid}/stat").read_text())
        assert "has ended" in refusal(tmp_path, process.pid)
    assert f"no process {process.pid}" in refusal(tmp_path, process.pid)
