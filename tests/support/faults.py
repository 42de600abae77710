"""Runs `wavelens catch`, and reads the faults of a recording back."""

import json
import os
import select
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from support.product import WAVELENS, Recording, run, wavelens

NO_CORE = ("prlimit", "--core=0")


def catch(directory, *command, flags=(), status=0, verb="catch", **options):
    path = Path(directory) / f"caught{len(list(Path(directory).glob('caught*.wl')))}.wl"
    result = run(WAVELENS, verb, "-o", path, *flags, "--", *command, **options)
    assert status is None or result.returncode == status, result.stderr
    return Recording(path, result)


class Hung:
    """A command that prints a line once it hangs, and ends with its input."""

    def __init__(self, *command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(list(map(str, command)), start_new_session=True, **pipes, **options)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.__exit__(*exception)

    def await_hang(self):
        """Returns the pid, once the thread that printed it has gone to sleep too."""
        pid = int(self.process.stdout.readline())
        self.await_condition(lambda: ") S" in Path(f"/proc/{pid}/stat").read_text())
        return pid

    def await_condition(self, holds):
        deadline = time.monotonic() + 30
        while not holds():
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)

    def await_snapshot(self):
        text = b""
        while b"the program goes on" not in text:
            assert select.select([self.process.stderr], [], [], 60)[0], text
            text += (more := os.read(self.process.stderr.fileno(), 65536))
            assert more, text
        return text.decode()

    def finish(self):
        self.process.communicate(timeout=60)
        return self.process.returncode


@dataclass
class Entry:
    row: dict
    frames: list  # from the innermost
    sites: list

    def __getitem__(self, key):
        return self.row[key]

    @property
    def functions(self):
        return [frame["function"].split("(")[0] for frame in self.frames]

    def line_in(self, function):
        return self.frames[self.functions.index(function)]["line"]


@dataclass
class Fault:
    row: dict
    entries: list

    def __getitem__(self, key):
        return self.row[key]

    def of_kind(self, kind):
        return [entry for entry in self.entries if entry["kind"] == kind]

    def under(self, function):
        return [entry for entry in self.entries if function in entry.functions]


def faults_json(path, *flags):
    return json.loads(wavelens("report", path, "--view", "faults", "--format", "json", *flags).stdout)


def faults_text(path, *flags):
    return wavelens("report", path, "--view", "faults", *flags).stdout


def faults_in(path, *flags):
    tables = faults_json(path, *flags)

    def entry(row):
        frames, sites = (
            [it for it in tables[name] if it["entry"] == row["entry"]] for name in ("frames", "sites")
        )
        return Entry(row, frames, sites)

    return [
        Fault(fault, [entry(row) for row in tables["entries"] if row["fault"] == fault["fault"]])
        for fault in tables["rows"]
    ]


def line_with(source, text):
    """The number of the one line of a file that has the text."""
    [number] = [n for n, line in enumerate(Path(source).read_text().splitlines(), 1) if text in line]
    return number
