"""The conditions under which wavelens samples. Each takes another path through it."""

import functools
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.product import WAVELENS, is_public, public_directory, record
from support.programs import build

AS_NOBODY = (
    "setpriv",
    "--reuid=65534",
    "--regid=65534",
    "--clear-groups",
    "env",
    "XDG_CACHE_HOME=/nonexistent",
)


@functools.cache
def public_wavelens():
    if is_public(WAVELENS):
        return WAVELENS
    for part in ("bin", "lib"):
        shutil.copytree(WAVELENS.parents[1] / part, public_directory() / part)
    return public_directory() / "bin/wavelens"


def open_to_all(directory):
    """pytest keeps its temporary directories private."""
    Path(directory).chmod(0o777)
    for parent in Path(directory).parents:
        if any(part.startswith("pytest-") for part in parent.parts):
            parent.chmod(parent.stat().st_mode | 0o011)


@dataclass(frozen=True)
class Mode:
    name: str

    def __str__(self):
        return self.name

    @property
    def uses_timers(self):
        return self.name == "seccomp"

    @property
    def prefix(self):
        """The words that run a command under these conditions."""
        if self.name == "old-kernel":
            return ("env", "WAVELENS_AVOID=sigtrap,find-object,tsc")
        if self.name == "seccomp":
            return (build("tests/support/refuse_perf.c"), "errno")
        return AS_NOBODY if self.name == "unprivileged" and os.geteuid() == 0 else ()

    def wavelens(self, directory):
        """The words that run wavelens under these conditions, able to write to the directory."""
        if self.prefix != AS_NOBODY:
            return (*self.prefix, WAVELENS)
        open_to_all(directory)
        return (*self.prefix, public_wavelens())

    def record(self, directory, *command, **options):
        recording = record(directory, *command, launcher=self.wavelens(directory), **options)
        uses_timers = recording.value("select value from facts where key = 'sampler'") == "POSIX timers"
        if uses_timers and not self.uses_timers:
            pytest.skip("perf events are refused here: see `wavelens doctor`")
        assert uses_timers == self.uses_timers
        return recording


MODES = PERF, OLD_KERNEL, UNPRIVILEGED, SECCOMP = tuple(
    map(Mode, ("perf", "old-kernel", "unprivileged", "seccomp"))
)
