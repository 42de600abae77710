"""How much longer real programs take under each profiler.

`CPU` and `wall` cover the whole command. `program` is the wall time of the program alone, which leaves out
what either profiler takes to start and to finish.
"""

from collections.abc import Callable, Iterator
from functools import partial

from estimate import ratios
from figure import Figure
from harness import Bench, Command
from support import workloads

RATES = (1000, 10_000)
# The usual input spends seconds on its headers and its regular expression, at any scale.
SHORT_COMPILER_INPUT = workloads.COMPILER_INPUT.replace(
    "#include <bits/stdc++.h>", "#include <algorithm>\n#include <map>\n#include <string>\n#include <vector>"
).replace('std::regex_search(text, std::regex("a+b"))', "0")


def run_once(bench: Bench, command: Callable[[], Command]) -> dict[str, float]:
    whole = bench.run(command())
    bench.perf_data.unlink(missing_ok=True)  # or the kernel would write it out during the next run
    return {"CPU": whole.cpu, "wall": whole.wall, "program": bench.program_cost().wall}


def compare(bench: Bench, name: str, command: Command) -> Iterator[Figure]:
    commands: dict[tuple[str, int], Callable[[], Command]] = {("alone", 0): lambda: command}
    for rate in RATES:
        commands["wavelens", rate] = partial(bench.under_wavelens, command, rate)
        commands["perf", rate] = partial(bench.under_perf, command, rate)
    bench.run(bench.under_wavelens(command))  # warms the caches
    runs = bench.alternate({key: partial(run_once, bench, make) for key, make in commands.items()})

    yield Figure(f"{name} alone, wall", [run["wall"] for run in runs["alone", 0]], "s")
    for rate in RATES:
        for clock in ("CPU", "wall", "program"):
            keys = (("alone", 0), ("wavelens", rate), ("perf", rate))
            alone, ours, perf = ([run[clock] for run in runs[key]] for key in keys)
            title = f"{name} at {rate // 1000} kHz, {clock}"
            yield Figure(f"{title}: wavelens / alone", ratios(ours, alone), "x")
            yield Figure(f"{title}: perf / alone", ratios(perf, alone), "x")
            yield Figure(f"{title}: wavelens / perf", ratios(ours, perf), "x", at_most=1)


def measure(bench: Bench) -> Iterator[Figure]:
    """With runs of a second or two: on a noisy machine, many close pairs tell more than a few long ones."""
    compilation = workloads.cc1plus(bench.directory, scale=0.5, source=SHORT_COMPILER_INPUT)
    yield from compare(bench, "cc1plus", bench.timed(compilation))
    yield from compare(bench, "sqlite3", bench.timed(workloads.sqlite3(bench.directory, scale=0.5)))
