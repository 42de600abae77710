"""Runs a program alone and under wavelens, and holds the recording against what it is known to do."""

import functools
import re
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.modes import Mode
from support.product import Recording, cpu_under, run
from support.programs import build

MS = 1_000_000
WORK_MS = 40  # kWork in hazard.h
# A timer sees a thread only at the kernel's tick, so each end of a piece of work can be off by that much.
CLOCK_MONOTONIC_COARSE = 6
TICK_MS = time.clock_getres(CLOCK_MONOTONIC_COARSE) * 1000

EVERYTHING = ("--heap=exact", "--io", "--locks", "--event", "page-faults@50")
# An OpenCL runtime brings a whole compiler, which would only add time.
TRACED = ("--trace", ".", "--trace-exclude-module", "LLVM|clang|libz3")

ALONE = {}


@functools.cache
def program(name, *flags, compiler=None):
    source = f"tests/hazards/programs/{name}"
    language = ("-std=gnu2x",) if name.endswith(".c") else ()
    return build(source, *language, "-fno-optimize-sibling-calls", *flags, compiler=compiler)


def worker(name, *flags, compiler=None):
    return program("worker.c", f"-DNAME={name}", *flags, compiler=compiler)


def plugin(name, steps, *flags):
    return program("plugin.c", "-shared", "-fPIC", f"-DNAME={name}", f"-DSTEPS={steps}", *flags)


def passes_through(path, functions):
    frames = iter(path)
    return all(function in frames for function in functions)


@dataclass
class Profile:
    recording: Recording

    @functools.cached_property
    def stacks(self):
        return self.recording.stacks()

    def ms(self, calls=""):
        """The CPU time of the call paths that pass through these functions, in this order."""
        return sum(ns for path, ns in self.stacks.items() if passes_through(path, calls.split())) / MS

    def expect(self, calls, ms=WORK_MS):
        """The last function took that long, and was always called by way of the others from a true root."""
        assert self.ms(calls) == pytest.approx(ms, abs=2 * TICK_MS + 0.1 * ms), self.describe()
        self.expect_whole(calls)

    def expect_whole(self, calls):
        functions = calls.split()
        paths = [path for path in self.stacks if functions[-1] in path]
        assert paths, self.describe()
        assert [
            path for path in paths if path[0].startswith("[") or not passes_through(path, functions)
        ] == []

    def expect_loss(self, words):
        assert words in self.recording.losses()

    def measured_ms(self, name):
        """What the program itself measured, and printed."""
        return int(re.search(rf"^measured {name} (\d+)$", self.recording.result.stderr, re.M)[1]) / 1000

    def places(self, *functions):
        """The one thread on which each function ran, as a row with its pid and track."""
        names = ", ".join(f"'{function}'" for function in functions)
        rows = self.recording.query(
            f"select distinct function, pid, track from samples join frames using (stack) "
            f"where function in ({names})"
        )
        assert sorted(row["function"] for row in rows) == sorted(functions)
        return rows

    def count_apart(self, *functions):
        """In how many processes, and on how many threads, the functions ran."""
        rows = self.places(*functions)
        return len({row["pid"] for row in rows}), len({row["track"] for row in rows})

    def describe(self):
        heaviest = sorted(self.stacks.items(), key=lambda item: -item[1])[:12]
        lines = [f"{ns / MS:8.1f} {';'.join(path[-8:])}" for path, ns in heaviest]
        return "\n".join([f"{cpu_under(self.stacks) / MS:8.1f} in all", *lines, self.recording.losses()])


def own_errors(result):
    """The program's part of stderr, apart from its measurements. wavelens writes only after it."""
    text = re.split(r"^wavelens: ", result.stderr, maxsplit=1, flags=re.M)[0]
    return [line for line in text.split("\n") if line and not line.startswith("measured ")]


@dataclass
class Trial:
    directory: Path
    mode: Mode
    rate: int | None
    extras: tuple[str, ...] = ()

    @property
    def flags(self):
        return (*(("-F", self.rate) if self.rate else ()), *self.extras)

    @property
    def wavelens(self):
        return self.mode.wavelens(self.directory)

    def alone(self, *command, **options):
        key = repr((command, options))
        if key not in ALONE:
            ALONE[key] = run(*command, cwd=self.directory, **options)
        return ALONE[key]

    def record(self, *command, status=0, **options):
        recording = self.mode.record(
            self.directory, *command, flags=self.flags, status=status, cwd=self.directory, **options
        )
        return Profile(recording)

    def compare(self, *command, status=0, **options):
        """Records a command, which must print and end as it does alone."""
        alone = self.alone(*command, **options)
        assert alone.returncode == status, alone.stderr
        profile = self.record(*command, status=status, **options)
        assert profile.recording.result.stdout == alone.stdout
        assert own_errors(profile.recording.result) == own_errors(alone)
        return profile

    def require(self, *command):
        """Skips the test where a command that it depends on is refused."""
        result = run(*self.mode.prefix, *command)
        if result.returncode != 0:
            pytest.skip(f"`{' '.join(map(str, command))}` fails here: {result.stderr.strip()}")
