"""What one region of the public API costs: recorded, paused, and outside wavelens.

The main figure is for bursts that fit in the ring. `sustained` is for a loop of nothing but regions, which
goes at the recorder's pace.
"""

import json
import shutil
from collections.abc import Iterator
from functools import partial

from estimate import ratios
from figure import Figure
from harness import BUILD, WAVELENS, Bench, BenchError

PROGRAM = BUILD / "bench" / "region_cost"
FLAGS: dict[str, list[str] | None] = {"alone": None, "recorded": [], "paused": ["--paused"]}


def run_once(bench: Bench, name: str) -> dict[str, float]:
    shutil.rmtree(bench.recording, ignore_errors=True)
    flags = FLAGS[name]
    bench.run(
        [PROGRAM] if flags is None else [WAVELENS, "record", *flags, "-o", bench.recording, "--", PROGRAM]
    )
    result: dict[str, float] = json.loads(bench.stdout.read_text())
    if name == "recorded" and (count := bench.count("spans WHERE category = 'region'")) != result["count"]:
        raise BenchError(f"{result['count']} regions made {count} spans")
    return result


def measure(bench: Bench) -> Iterator[Figure]:
    runs = bench.alternate({name: partial(run_once, bench, name) for name in FLAGS})

    def values(name: str, key: str) -> list[float]:
        return [run[key] for run in runs[name]]

    recorded = values("recorded", "region")
    yield Figure("a region", recorded, "ns")
    for key, clock in (("ticks", "the time-stamp counter"), ("clock_gettime", "clock_gettime")):
        yield Figure(f"two reads of {clock}", values("recorded", key), "ns")
        yield Figure(
            f"a region / two reads of {clock}", ratios(recorded, values("recorded", key)), "x", at_most=1.5
        )
    yield Figure("a region, sustained", values("recorded", "sustained"), "ns")
    yield Figure("a region, paused", values("paused", "region"), "ns")
    yield Figure("a region, outside wavelens", values("alone", "region"), "ns", at_most=2)
