"""Whether `diff --fail-above 10` passes a program beside itself, and trips when it is 30% slower.

Each pair is one comparison of each kind, with fresh runs that take turns. The first few of them are
compared too, with no target: on a shared machine they are not always enough.
"""

import json
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figure import Figure
from harness import WAVELENS, Bench, BenchError

FEW_RUNS, RUNS = 7, 25
ROWS = 1_000_000
QUERY = "with recursive n(i) as (select 1 union all select i + 1 from n limit {}) select sum(i) from n"
WORK = {"before": 1.0, "same": 1.0, "slower": 1.3}


@dataclass
class Verdict:
    percent: float
    trips: bool


def judge(bench: Bench, folder: Path, side: str, runs: int) -> Verdict:
    before, after = ([str(folder / each / f"{run}.wl") for run in range(runs)] for each in ("before", side))
    words = [str(WAVELENS), "diff", *before, "vs", *after, "--fail-above=10", "--format=json"]
    result = subprocess.run(words, capture_output=True, text=True, env=bench.environment)
    if result.returncode not in (0, 3):
        raise BenchError(result.stderr)
    return Verdict(json.loads(result.stdout)["gate"]["percent"], result.returncode == 3)


def compare(bench: Bench) -> dict[tuple[str, int], Verdict]:
    folder = bench.recording.with_name("gated")
    shutil.rmtree(folder, ignore_errors=True)
    for run in range(RUNS):
        for side, work in WORK.items():
            query = QUERY.format(int(ROWS * work))
            bench.run(
                [WAVELENS, "record", "-o", folder / side / f"{run}.wl", "--", "sqlite3", ":memory:", query]
            )
    return {
        (side, runs): judge(bench, folder, side, runs)
        for side in ("same", "slower")
        for runs in (FEW_RUNS, RUNS)
    }


def measure(bench: Bench) -> Iterator[Figure]:
    results = [compare(bench) for _ in range(bench.pairs)]
    for runs, target in ((RUNS, 100), (FEW_RUNS, None)):
        same, slower = ([each[side, runs] for each in results] for side in ("same", "slower"))
        passed = 100 * sum(not each.trips for each in same) / len(same)
        tripped = 100 * sum(each.trips for each in slower) / len(slower)
        yield Figure(f"{runs} runs: with itself, passes", [passed], "%", at_least=target, is_exact=True)
        yield Figure("  the largest rise", [max(each.percent for each in same)], "%", is_exact=True)
        yield Figure(
            f"{runs} runs: with 30% more work, trips", [tripped], "%", at_least=target, is_exact=True
        )
        yield Figure("  the smallest rise", [min(each.percent for each in slower)], "%", is_exact=True)
