"""What `--heap` adds to a malloc and free, beside heaptrack.

`CPU` is that of the program's thread, and `wall` includes its waits for the profiler. `all CPU` is that of
the whole command, with the profiler's own processes, its start and its end.
"""

import json
import shutil
from collections.abc import Iterator
from functools import partial

from estimate import ratios
from figure import Figure
from harness import BUILD, WAVELENS, Bench, BenchError, Command

PROGRAM = BUILD / "bench" / "heap_cost"
# Enough for each to run for a second or so.
PAIRS = {"alone": 40_000_000, "heaptrack": 2_000_000, "exact": 8_000_000, "sampled": 40_000_000}
TARGETS = {"exact": 1 / 3, "sampled": 1 / 30}
LEAST_NS = 0.01  # noise can make a difference negative, which an estimate cannot take


def launcher(bench: Bench, name: str) -> Command:
    shutil.rmtree(bench.recording, ignore_errors=True)
    if name in TARGETS:
        return [WAVELENS, "record", f"--heap={name}", "-o", bench.recording, "--"]
    return ["heaptrack", "-o", "heaptrack"] if name == "heaptrack" else []


def run_once(bench: Bench, name: str) -> dict[str, float]:
    """Nanoseconds for each pair."""
    whole = bench.run([*launcher(bench, name), PROGRAM, str(PAIRS[name])])
    [result] = (json.loads(line) for line in bench.stdout.read_text().splitlines() if line.startswith("{"))
    if name in TARGETS:
        [row] = bench.query("SELECT total(value) AS n FROM samples WHERE metric = 'alloc_count'")
        if abs(row["n"] - result["pairs"]) > (10 if name == "exact" else result["pairs"] / 20):
            raise BenchError(f"{result['pairs']} allocations were recorded as {row['n']}")
    return {"CPU": result["cpu"], "wall": result["wall"], "all CPU": whole.cpu * 1e9 / result["pairs"]}


def measure(bench: Bench) -> Iterator[Figure]:
    if shutil.which("heaptrack") is None:
        raise BenchError("heaptrack is not installed")
    runs = bench.alternate({name: partial(run_once, bench, name) for name in PAIRS})

    def added(name: str, clock: str) -> list[float]:
        pairs = zip(runs[name], runs["alone"], strict=True)
        return [max(run[clock] - alone[clock], LEAST_NS) for run, alone in pairs]

    yield Figure("malloc and free alone", [run["CPU"] for run in runs["alone"]], "ns")
    for clock in ("CPU", "wall", "all CPU"):
        yield Figure(f"{clock}: heaptrack adds", added("heaptrack", clock), "ns")
        for name, target in TARGETS.items():
            yield Figure(f"{clock}: {name} adds", added(name, clock), "ns")
            shares = ratios(added(name, clock), added("heaptrack", clock))
            yield Figure(f"{clock}: {name} / heaptrack", shares, "x", at_most=round(target, 4))
