"""Whether `diff --fail-above 10` passes a program beside itself, and trips when it is 30% slower.

Each pair is one comparison of each kind, with fresh runs that take turns.
"""

import json
import shutil
import subprocess
from collections.abc import Iterator

from figure import Figure
from harness import WAVELENS, Bench, BenchError

RUNS = 7
ROWS = 1_000_000
QUERY = "with recursive n(i) as (select 1 union all select i + 1 from n limit {}) select sum(i) from n"
WORK = {"before": 1.0, "same": 1.0, "slower": 1.3}


def compare(bench: Bench) -> dict[str, float]:
    folder = bench.recording.with_name("gated")
    shutil.rmtree(folder, ignore_errors=True)
    for run in range(RUNS):
        for side, work in WORK.items():
            query = QUERY.format(int(ROWS * work))
            bench.run(
                [WAVELENS, "record", "-o", folder / side / f"{run}.wl", "--", "sqlite3", ":memory:", query]
            )
    percents = {}
    for side in ("same", "slower"):
        words = ["diff", str(folder / "before"), str(folder / side), "--fail-above=10", "--format=json"]
        result = subprocess.run(
            [str(WAVELENS), *words], capture_output=True, text=True, env=bench.environment
        )
        if result.returncode not in (0, 3):
            raise BenchError(result.stderr)
        percents[side] = json.loads(result.stdout)["gate"]["percent"]
        percents[f"{side} trips"] = result.returncode == 3
    return percents


def measure(bench: Bench) -> Iterator[Figure]:
    results = [compare(bench) for _ in range(bench.pairs)]
    passed = 100 * sum(not each["same trips"] for each in results) / len(results)
    tripped = 100 * sum(each["slower trips"] for each in results) / len(results)
    yield Figure("comparisons with itself that pass", [passed], "%", at_least=100, is_exact=True)
    yield Figure("the largest rise among those", [max(each["same"] for each in results)], "%", is_exact=True)
    yield Figure("comparisons with 30% more work that trip", [tripped], "%", at_least=100, is_exact=True)
    yield Figure(
        "the smallest rise among those", [min(each["slower"] for each in results)], "%", is_exact=True
    )
