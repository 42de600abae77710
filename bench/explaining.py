"""How long `explain` takes beside `report`, and how near its savings are to those of the real fixes.

A saving is predicted from a recording of an example, and measured between runs of it and its twin with no
profiler. The ratio of the two is to be from 0.8 to 1.2.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from estimate import ratios
from figure import Figure
from harness import BUILD, WAVELENS, Bench, BenchError, Command
from support.planted import ON_CPU, ON_CUDA, ON_OPENCL, Planted

SMALL_EVENTS = 2_000_000
GROWTH = 4
THREADS = 8


def cpu_seconds(bench: Bench, *arguments: str | Path) -> float:
    return bench.run([WAVELENS, *arguments]).cpu


def explain_seconds(bench: Bench, path: Path) -> float:
    seconds = cpu_seconds(bench, "explain", path, "--format", "json")
    if json.loads(bench.stdout.read_text())["wall_ns"] == 0:
        raise BenchError(f"nothing of {path.name} was explained")
    return seconds


def measure_speed(bench: Bench) -> Iterator[Figure]:
    yield from speeds(bench, "events")
    yield from speeds(bench, "samples")


def speeds(bench: Bench, kind: str) -> Iterator[Figure]:
    """`flat` is the cheapest view: the summary explains an excerpt itself."""
    jobs: dict[tuple[str, int], Callable[[], float]] = {}
    sizes = (SMALL_EVENTS, GROWTH * SMALL_EVENTS)
    for events in sizes:
        path = bench.directory / f"{events}-{kind}.wl"
        only = [kind] if kind == "samples" else []
        bench.run([BUILD / "bench" / "make_recording", path, str(events), str(THREADS), *only])
        jobs["explain", events] = partial(explain_seconds, bench, path)
        jobs["report", events] = partial(cpu_seconds, bench, "report", path)
        jobs["flat", events] = partial(cpu_seconds, bench, "report", path, "--view", "flat")
    times = bench.alternate(jobs)
    for events in sizes:
        name, explain = f"{events // 10**6} million {kind}", times["explain", events]
        yield Figure(f"explain, {name}", explain, "s")
        yield Figure("  over report", ratios(explain, times["report", events]), "x", at_most=3)
        yield Figure("  over report --view flat", ratios(explain, times["flat", events]), "x")
    growth = ratios(times["explain", sizes[1]], times["explain", sizes[0]])
    name = f"time for each event, with {GROWTH} times as many"
    yield Figure(name, [each / GROWTH for each in growth], "x", at_most=1.25)


def built(bench: Bench, example: Planted) -> Path:
    if example.is_script:
        return example.source
    if shutil.which(example.compiler) is None:
        raise BenchError(f"{example.compiler} is not installed")
    program = bench.directory / example.source.stem
    bench.run([example.compiler, "-O2", "-g", example.source, *example.build_flags, "-o", program])
    return program


def wall_seconds(bench: Bench, command: Command) -> float:
    """A program that is slow to start says how long the rest took."""
    wall = bench.run(command).wall
    own = re.search(r"^seconds (\S+)$", bench.stdout.read_text(), re.M)
    return float(own[1]) if own else wall


def predicted_seconds(bench: Bench, example: Planted, command: Command) -> float:
    bench.run(bench.under_wavelens(command, example.rate_hz, example.record_flags))
    bench.run([WAVELENS, "explain", bench.recording, "--format", "json"])
    findings = json.loads(bench.stdout.read_text())["findings"]
    if not findings or findings[0]["kind"] != example.kind:
        raise BenchError(f"the first finding in {example.name} is not {example.kind}: {findings}")
    return float(findings[0]["saving_ns"]) / 1e9


def compare(bench: Bench, examples: list[Planted]) -> Iterator[Figure]:
    for example in examples:
        program = built(bench, example)
        slow, fixed = example.command(program, False), example.command(program, True)
        bench.run(fixed)  # a driver compiles its kernels the first time
        times = bench.alternate(
            {
                "slow": partial(wall_seconds, bench, slow),
                "predicted": partial(predicted_seconds, bench, example, slow),
                "fixed": partial(wall_seconds, bench, fixed),
            }
        )
        # A disturbed pair can show no saving at all, and figures must be positive.
        saved = [max(a - b, a / 100) for a, b in zip(times["slow"], times["fixed"], strict=True)]
        name = f"{example.name}: predicted over measured"
        yield Figure(name, ratios(times["predicted"], saved), "x", at_most=1.2, at_least=0.8)


def measure_savings(bench: Bench) -> Iterator[Figure]:
    bench.environment["POCL_MAX_PTHREAD_COUNT"] = "1"  # which leaves the host a processor of its own
    return compare(bench, ON_CPU + ON_OPENCL)


def measure_gpu_savings(bench: Bench) -> Iterator[Figure]:
    return compare(bench, ON_CUDA)
