"""Attaches to a process that the test has started."""

import contextlib
import signal
import subprocess
import time
from pathlib import Path

from support.modes import PERF
from support.product import Recording
from support.programs import build


@contextlib.contextmanager
def running(*command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([str(word) for word in command], **{**pipes, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def attached(directory, pid, *flags, mode=PERF):
    """Detaches at the end, if the recorder has not ended by itself."""
    recording = Recording(Path(directory) / f"attached{len(list(Path(directory).glob('attached*')))}.wl")
    with running(*mode.wavelens(directory), "record", "-o", recording.path, "-p", pid, *flags) as recorder:
        said = ""
        while "attached to" not in said:
            line = recorder.stderr.readline()
            assert line, said
            said += line
        yield recording
        recorder.send_signal(signal.SIGINT)
        said += recorder.stderr.read()
        recording.result = subprocess.CompletedProcess(recorder.args, recorder.wait(60), "", said)
    assert recording.result.returncode in (0, -signal.SIGINT), said


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_until_reading(process):
    """Until its main thread is blocked on its standard input."""
    wait_until(lambda: Path(f"/proc/{process.pid}/syscall").read_text().startswith("0 0x0 "))


def tell(process, line=""):
    process.stdin.write(line + "\n")
    process.stdin.flush()


WORK_NS = 300_000_000


def server(*flags, compiler=None):
    """A program that spends WORK_NS on each thing that it is asked for."""
    flags = ("-fno-optimize-sibling-calls", *flags)
    return build("tests/e2e/waiting/server.c", *flags, compiler=compiler)


def ask(process, line):
    tell(process, line)
    assert process.stdout.readline() == line + "\n"
