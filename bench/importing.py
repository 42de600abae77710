"""How fast other tools' files open, on made-up PyTorch traces of 200 MB and 2 GB, beside Python's json.load.

To open is to print the summary. Python is given only the smaller one, as the larger would take it 10 GB.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytorch_trace
from estimate import ratios
from figure import Figure
from harness import WAVELENS, Bench, BenchError
from memory import megabytes

LARGE_BYTES = 2 * 10**9
# It leaves at once, so that the time to free its objects is not counted.
LOAD = """
import json, os, sys, time
start = time.perf_counter()
trace = json.load(open(sys.argv[1]))
print(time.perf_counter() - start, flush=True)
os._exit(0)
"""


@dataclass(frozen=True)
class Opening:
    seconds: float
    heap_megabytes: float = 0


def open_trace(bench: Bench, path: Path, kernels: int, is_first: bool = True) -> Opening:
    if is_first:
        bench.empty_cache()
    start, heap = time.perf_counter(), 0.0
    with bench.started([WAVELENS, "report", path, "--metric", "gpu_time", "--format", "json"]) as process:
        while process.poll() is None:
            heap = max(heap, megabytes(process.pid, "RssAnon:"))
            time.sleep(0.005)
    seconds = time.perf_counter() - start
    bench.check(process)
    if json.loads(bench.stdout.read_text())["total"] != kernels * pytorch_trace.KERNEL_NS:
        raise BenchError(f"the kernels of {path.name} do not add up")
    return Opening(seconds, heap)


def load_in_python(bench: Bench, path: Path) -> Opening:
    bench.run([sys.executable, "-c", LOAD, path])
    return Opening(float(bench.stdout.read_text()))


def measure(bench: Bench) -> Iterator[Figure]:
    small, large = bench.directory / "small.json", bench.directory / "large.json"
    open_small = partial(open_trace, bench, small, pytorch_trace.write(small, LARGE_BYTES // 10))
    open_large = partial(open_trace, bench, large, pytorch_trace.write(large, LARGE_BYTES))
    again: list[float] = []

    def open_large_twice() -> Opening:
        first = open_large()
        again.append(open_large(is_first=False).seconds)
        return first

    jobs: dict[str, Callable[[], Opening]] = {
        "small": open_small,
        "python": partial(load_in_python, bench, small),
        "large": open_large_twice,
    }
    runs = bench.alternate(jobs)
    seconds = {name: [run.seconds for run in each] for name, each in runs.items()}
    growth = large.stat().st_size / small.stat().st_size
    yield Figure("first open of 200 MB", seconds["small"], "s")
    yield Figure("json.load of 200 MB", seconds["python"], "s")
    yield Figure("first open of 2 GB", seconds["large"], "s")
    yield Figure("its heap", [run.heap_megabytes for run in runs["large"]], "MB", at_most=1000)
    speeds = [growth * ratio for ratio in ratios(seconds["python"], seconds["large"])]
    yield Figure("its bytes a second, over json.load's", speeds, "x", at_least=5)
    tenfold = [10 / growth * ratio for ratio in ratios(seconds["large"], seconds["small"])]
    yield Figure("time for ten times the input", tenfold, "x", at_most=12)
    yield Figure("second open of 2 GB", again, "s")
    yield Figure("second open over first", ratios(again, seconds["large"]), "x", at_most=0.5)
