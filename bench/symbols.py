"""Sealing and the first report, with a cold cache, on a program with over 200 MB of DWARF.

Sealing is taken as all that `record` costs beyond the program. Some of it runs beside the program and some on
several cores, so the larger of our wall and CPU time is set against perf's wall time.
"""

from collections.abc import Iterator

import big_program
import inline_check
from estimate import ratios
from figure import Figure
from harness import BUILD, WAVELENS, Bench, Cost

# `perf report` may not end. It is stopped at this many times our time, which makes the ratio a lower bound.
PATIENCE = 20


def measure(bench: Bench) -> Iterator[Figure]:
    program = big_program.build(BUILD / "bench")
    print(f"  the program has {big_program.dwarf_bytes(program) / 1e6:.0f} MB of DWARF")
    our_times: list[float] = []

    def ours() -> Cost:
        bench.empty_cache()
        whole = bench.run(bench.under_wavelens(bench.timed([program])))
        own = bench.program_cost()
        report = bench.run([WAVELENS, "report", bench.recording])
        cost = Cost(whole.wall - own.wall + report.wall, whole.cpu - own.cpu + report.cpu)
        our_times.append(max(cost.wall, cost.cpu))
        return cost

    def perf() -> Cost:
        bench.run(bench.under_perf([program]))
        return bench.run(["perf", "report", "--stdio", "-i", bench.perf_data], PATIENCE * our_times[-1])

    bench.run(bench.under_wavelens([program]))
    print(f"  all {inline_check.check(bench, program)} distinct inline chains are also llvm-symbolizer's")
    runs = bench.alternate({"wavelens": ours, "perf": perf})
    theirs = [cost.wall for cost in runs["perf"]]
    was_stopped = any(cost.was_stopped for cost in runs["perf"])
    yield Figure("sealing and first report, wall", [cost.wall for cost in runs["wavelens"]], "s")
    yield Figure("sealing and first report, CPU", [cost.cpu for cost in runs["wavelens"]], "s")
    yield Figure("perf report, wall", theirs, "s", is_lower_bound=was_stopped)
    yield Figure("perf / wavelens", ratios(theirs, our_times), "x", at_least=10, is_lower_bound=was_stopped)
