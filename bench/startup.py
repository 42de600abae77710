"""The fixed cost of recording: `record -- true`."""

from collections.abc import Iterator

from estimate import ratios
from figure import Figure
from harness import Bench, Cost


def measure(bench: Bench) -> Iterator[Figure]:
    def warm() -> Cost:
        return bench.run(bench.under_wavelens(["true"]))

    def cold() -> Cost:
        bench.empty_cache()
        return warm()

    def perf() -> Cost:
        return bench.run(bench.under_perf(["true"]))

    runs = bench.alternate({"cold cache": cold, "perf": perf, "warm cache": warm})
    for name, costs in runs.items():
        yield Figure(f"{name}, wall", [cost.wall * 1e3 for cost in costs], "ms")
        yield Figure(f"{name}, CPU", [cost.cpu * 1e3 for cost in costs], "ms")
    for name in ("warm cache", "cold cache"):
        shares = ratios([cost.wall for cost in runs[name]], [cost.wall for cost in runs["perf"]])
        yield Figure(f"{name}, wall: wavelens / perf", shares, "x", at_most=0.25)
