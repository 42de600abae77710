"""Runs the wavelens command as a user would, and reads recordings back through it."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WAVELENS_BUILD_DIR", ROOT / "build"))
WAVELENS = Path(os.environ.get("WAVELENS", BUILD / "bin" / "wavelens"))
STUBS = (
    "_init",
    "_fini",
    "frame_dummy",
    "register_tm_clones",
    "deregister_tm_clones",
    "__do_global_dtors_aux",
)
# The stubs of wavelens's own libraries are hidden, so a sample in one ends in the loader.
STUB_CALLERS = ("call_init", "_dl_fini", "_dl_call_fini")
# A stripped library's stubs have no names, and the search can miss their nearest callers.
AROUND_STUBS = (*STUB_CALLERS, "_dl_init", "_dl_close_worker", "__run_exit_handlers")


def is_public(path):
    return all(folder.stat().st_mode & 0o001 for folder in path.parents if folder.exists())


@functools.cache
def public_directory():
    """For what another user must be able to run, when the checkout is private."""
    path = Path(tempfile.mkdtemp(prefix="wavelens-tests-"))
    path.chmod(0o755)
    atexit.register(shutil.rmtree, path)
    return path


def run(*command, timeout=120, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    words = [word if isinstance(word, bytes) else str(word) for word in command]
    return subprocess.run(
        words, capture_output=True, text=True, errors="surrogateescape", timeout=timeout, **options
    )


def wavelens(*arguments, status=0, **options):
    result = run(WAVELENS, *arguments, **options)
    assert status is None or result.returncode == status, result.stderr
    return result


@dataclass
class Recording:
    path: Path
    result: subprocess.CompletedProcess | None = None

    def query(self, sql):
        return json.loads(wavelens("query", self.path, sql, "--format", "json").stdout)

    def value(self, sql):
        [row] = self.query(sql)
        [value] = row.values()
        return value

    def stacks(self, metric="cpu_time"):
        """The values of a metric by call path, a tuple of names from the root."""
        if metric in ("runnable_time", "fault_time") and not self.value(
            f"select count(*) from samples where metric = '{metric}'"
        ):
            return {}  # no thread had to wait for a CPU, or was found in a fault
        lines = wavelens("export", self.path, "--format", "folded", "--metric", metric).stdout.split("\n")
        rows = (line.rsplit(" ", 1) for line in lines if line)
        return {tuple(path.split(";")): int(value) for path, value in rows}

    def losses(self):
        """But for samples in the compiler's stubs for start and exit, where one falls now and then."""
        around = f"select stack from frames where function in {AROUND_STUBS}"
        is_unnamed = f"function like '%+0x%' and stack in ({around})"
        is_stub = f"function in {STUBS} or (is_leaf and (function in {STUB_CALLERS} or {is_unnamed}))"
        in_stubs = f"select count(*) from samples join frames using (stack) where {is_stub}"
        is_chance = f"reason like 'stacks cross%no unwind table%' and count between 1 and ({in_stubs})"
        return " | ".join(
            row["reason"] for row in self.query(f"select reason from losses where ({is_chance}) is not true")
        )


def cpu_under(stacks, function=None):
    """The CPU time of the call paths that pass through a function, or of them all."""
    return sum(value for path, value in stacks.items() if function is None or function in path)


def is_whole(path):
    """Whether it starts where a process or a thread does. A stripped libc has no name for the second."""
    return path[0].startswith(("_start", "clone", "__clone", "libc.so.6+"))


def record(directory, *command, flags=(), status=0, launcher=(WAVELENS,), **options):
    path = Path(directory) / f"run{len(list(Path(directory).glob('run*.wl')))}.wl"
    result = run(*launcher, "record", "-o", path, *flags, "--", *command, **options)
    assert status is None or result.returncode == status, result.stderr
    return Recording(path, result)
