"""Runs commands alone and under either profiler, and measures what they cost."""

import json
import os
import select
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

BUILD = Path(os.environ.get("WAVELENS_BUILD_DIR", Path(__file__).parents[1] / "build")).resolve()
WAVELENS = Path(os.environ.get("WAVELENS", BUILD / "bin" / "wavelens")).resolve()
TIMING_SCRIPT = 'TIMEFORMAT="%3R %3U %3S"; { time "$@" 2>&3; } 3>&2 2>program.time'

Command = Sequence[str | Path]
Key = TypeVar("Key")
Result = TypeVar("Result")


class BenchError(Exception):
    """A measurement that could not be made, or would not mean what it says."""


@dataclass(frozen=True)
class Cost:
    """In seconds. CPU time is that of the process and of all that it waited for."""

    wall: float
    cpu: float
    was_stopped: bool = False
    peak_megabytes: float = 0  # resident, in the largest of those processes


class Bench:
    """One benchmark's scratch directory, with a wavelens cache of its own."""

    def __init__(self, directory: Path, pairs: int) -> None:
        self.directory = directory
        self.pairs = pairs
        self.recording = directory / "run.wl"
        self.perf_data = directory / "perf.data"
        self.stdout = directory / "stdout"
        self.stderr = directory / "stderr"
        self.cache = directory / "cache"
        own = {"XDG_CACHE_HOME": str(self.cache), "DEBUGINFOD_URLS": "", "LC_ALL": "C"}
        self.environment = {**os.environ, **own}

    def alternate(self, jobs: Mapping[Key, Callable[[], Result]]) -> dict[Key, list[Result]]:
        """Runs every job once for each pair, forwards and backwards by turns."""
        results: dict[Key, list[Result]] = {key: [] for key in jobs}
        for pair in range(self.pairs):
            for key in list(jobs)[:: -1 if pair % 2 else 1]:
                results[key].append(jobs[key]())
        return results

    @contextmanager
    def started(self, command: Command) -> Iterator[subprocess.Popen[bytes]]:
        """The caller waits for the process. If it does not, the process and its children are killed."""
        with self.stdout.open("wb") as stdout, self.stderr.open("wb") as stderr:
            process = subprocess.Popen(
                command,
                cwd=self.directory,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def check(self, process: subprocess.Popen[bytes]) -> None:
        if process.returncode != 0:
            complaint = self.stderr.read_text(errors="replace")
            raise BenchError(f"{process.args!r} ended with status {process.returncode}:\n{complaint}")

    def run(self, command: Command, limit: float | None = None) -> Cost:
        start = time.perf_counter()
        with self.started(command) as process:
            ending = os.pidfd_open(process.pid)
            was_stopped = not select.select([ending], [], [], limit)[0]
            wall = time.perf_counter() - start
            os.close(ending)
            if was_stopped:
                os.killpg(process.pid, signal.SIGKILL)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if not was_stopped:
            self.check(process)
        return Cost(wall, usage.ru_utime + usage.ru_stime, was_stopped, usage.ru_maxrss * 1024 / 1e6)

    def under_wavelens(self, command: Command, rate: int = 1000, flags: Command = ()) -> Command:
        """Also removes the last recording, so that doing so is not timed."""
        shutil.rmtree(self.recording, ignore_errors=True)
        return [WAVELENS, "record", "-F", str(rate), *flags, "-o", self.recording, "--", *command]

    def under_perf(self, command: Command, rate: int = 1000) -> Command:
        """Also removes the last recording, so that doing so is not timed."""
        self.perf_data.unlink(missing_ok=True)
        options = ["--call-graph", "dwarf", "-N", "-B", "--strict-freq", "-F", str(rate)]
        return ["perf", "record", *options, "-o", self.perf_data, "--", *command]

    def timed(self, command: Command) -> Command:
        """Makes the command leave its own cost, without any profiler's start and end, for `program_cost`."""
        return ["bash", "-c", TIMING_SCRIPT, "bash", *command]

    def program_cost(self) -> Cost:
        wall, user, system = map(float, (self.directory / "program.time").read_text().split())
        return Cost(wall, user + system)

    def empty_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def query(self, sql: str) -> Any:
        self.run([WAVELENS, "query", self.recording, sql, "--format", "json"])
        return json.loads(self.stdout.read_text())

    def count(self, rows: str) -> int:
        return int(self.query(f"SELECT count(*) AS n FROM {rows}")[0]["n"])
