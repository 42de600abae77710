"""What recording adds to an empty parallel region of two threads, on GCC's runtime and on LLVM's.

The main figure is for bursts that fit in the rings. `sustained` is for nothing but regions, while the
recorder reads them; with no core to spare, it takes that time from the team.
"""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from figure import Figure
from harness import Bench, BenchError

SOURCE = Path(__file__).with_name("empty_regions.c")
COMPILERS = {"libgomp": "gcc", "libomp": "clang"}
LEAST_GAIN_NS = 1  # an estimate needs positive values


def time_regions(bench: Bench, program: Path, is_recorded: bool) -> dict[str, float]:
    bench.run(bench.under_wavelens([program]) if is_recorded else [program])
    times: dict[str, float] = json.loads(bench.stdout.read_text())
    if is_recorded:
        [row] = bench.query(
            "SELECT sum(value) AS n FROM samples JOIN frames USING (stack) "
            "WHERE metric = 'openmp_count' AND function = '[parallel]'"
        )
        if row["n"] != times["regions"]:
            raise BenchError(f"{times['regions']} regions were counted as {row['n']}")
    return times


def measure(bench: Bench) -> Iterator[Figure]:
    for runtime, compiler in COMPILERS.items():
        program = bench.directory / f"empty_regions_{runtime}"
        bench.run([compiler, "-O2", "-fopenmp", SOURCE, "-o", program])
        runs = bench.alternate({side: partial(time_regions, bench, program, side) for side in (False, True)})
        for key, title in (("burst", ""), ("sustained", ", sustained")):
            pairs = [(alone[key], recorded[key]) for alone, recorded in zip(*runs.values(), strict=True)]
            yield Figure(f"{runtime}: a region alone{title}", [alone for alone, _ in pairs], "ns")
            gains = [max(recorded - alone, LEAST_GAIN_NS) for alone, recorded in pairs]
            yield Figure(f"{runtime}: a region gains{title}", gains, "ns")
