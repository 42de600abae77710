"""The recorder's peak resident memory while cc1plus runs.

The figure for the recorder alone is the kernel's high-water mark. The one with the sealing children is a sum
that is polled, and counts a page that they share once for each.
"""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from harness import WAVELENS, Bench, BenchError, Command
from support import workloads

POLL_SECONDS = 0.002


def family(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [pid, *(member for child in children for member in family(child))]


def megabytes(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def look(recorder: int) -> tuple[float, float] | None:
    """The recorder's peak so far and its family's present size, if the program is running."""
    try:
        members = family(recorder)
        ours = [pid for pid in members if os.path.samefile(f"/proc/{pid}/exe", WAVELENS)]
        sizes = megabytes(recorder, "VmHWM:"), sum(megabytes(pid, "VmRSS:") for pid in ours)
    except OSError:  # one of them has just ended
        return None
    return sizes if ours != members else None


def run_once(bench: Bench, command: Command) -> tuple[float, float, float]:
    """The run's length, and both peaks."""
    start = time.perf_counter()
    seen = []
    with bench.started(bench.under_wavelens(command)) as recorder:
        while recorder.poll() is None:
            if sizes := look(recorder.pid):
                seen.append(sizes)
            time.sleep(POLL_SECONDS)
    bench.check(recorder)
    if not seen:
        raise BenchError("/proc does not list the recorder's children: the kernel needs CONFIG_PROC_CHILDREN")
    return time.perf_counter() - start, max(alone for alone, _ in seen), max(max(sizes) for sizes in seen)


def scale_for_ten_times(bench: Bench) -> float:
    """Much of a short compilation is headers, so ten times the input would not take ten times as long."""
    short, longer = (bench.run(workloads.cc1plus(bench.directory, scale)).cpu for scale in (1, 8))
    return 1 + 9 * short / ((longer - short) / 7)


def measure(bench: Bench) -> Iterator[Figure]:
    for name, scale in (("short run", 1), ("ten times as long", scale_for_ten_times(bench))):
        command = workloads.cc1plus(bench.directory, scale)
        length, alone, together = zip(*(run_once(bench, command) for _ in range(bench.pairs)), strict=True)
        yield Figure(f"{name}: wall", list(length), "s")
        yield Figure(f"{name}: recorder", list(alone), "MB", at_most=64)
        yield Figure(f"{name}: with its sealing children", list(together), "MB", at_most=64)
