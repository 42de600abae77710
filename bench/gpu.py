"""What tracing an NVIDIA GPU costs, beside Nsight Systems, Triton's Proton and torch.profiler.

Each program times its own steady state, so no profiler's start or end counts.
"""

import glob
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from estimate import ratios
from figure import Figure
from harness import WAVELENS, Bench, BenchError, Command
from memory import family, megabytes

HERE = Path(__file__).parent
TIMED_LAUNCHES = 150_000
MANY_LAUNCHES = 10_000_000


def launcher(bench: Bench, count: int) -> Command:
    bench.run(["nvcc", "-O2", "-arch=native", HERE / "gpu_launch.cu", "-o", "gpu_launch"])
    return [bench.directory / "gpu_launch", "program.time", str(count)]


def find_nsys() -> str:
    """Nsight Compute brings one too."""
    found = shutil.which("nsys") or max(glob.glob("/opt/nvidia/nsight-*/*/host/target-*/nsys"), default=None)
    if found is None:
        raise BenchError("Nsight Systems was not found: put nsys on the path")
    return found


def own_times(bench: Bench, commands: Mapping[str, Callable[[], Command]]) -> dict[str, list[float]]:
    def once(command: Callable[[], Command]) -> float:
        result = bench.directory / "program.time"
        result.unlink(missing_ok=True)
        bench.run(command())
        return float(result.read_text())

    return bench.alternate({name: partial(once, command) for name, command in commands.items()})


def check_kernels(bench: Bench, least: int, frames: str) -> None:
    if (
        bench.count(f"spans WHERE category = 'kernel' AND stack IN (SELECT stack FROM frames WHERE {frames})")
        < least
    ):
        raise BenchError("the recording lacks kernels, or their call paths")


def measure_launch(bench: Bench) -> Iterator[Figure]:
    command = launcher(bench, TIMED_LAUNCHES)
    # An nsys that cannot make its report fails after it has recorded, so the program's result decides.
    nsys = [find_nsys(), "profile", "-t", "cuda", "-f", "true", "-o", "nsys", *command]
    times = own_times(
        bench,
        {
            "alone": lambda: command,
            "wavelens": partial(bench.under_wavelens, command),
            "nsys": lambda: ["sh", "-c", '"$@"; test -s program.time', "sh", *nsys],
        },
    )
    check_kernels(bench, TIMED_LAUNCHES, "function = 'main'")
    for name, values in times.items():
        yield Figure(f"an empty launch, {name}", values, "us")
    yield Figure("wavelens / nsys -t cuda", ratios(times["wavelens"], times["nsys"]), "x", at_most=1)


def measure_step(bench: Bench) -> Iterator[Figure]:
    def step(profiler: str) -> Command:
        return [sys.executable, HERE / "gpu_step.py", "program.time", profiler]

    bench.run(bench.under_wavelens(step("none")))  # warms the caches
    check_kernels(bench, 10_000, "function = 'Tensor.backward'")
    times = own_times(
        bench,
        {
            "paused": partial(bench.under_wavelens, step("none"), flags=["--paused"]),
            "alone": partial(step, "none"),
            "wavelens": partial(bench.under_wavelens, step("none")),
            "Proton": partial(step, "proton"),
            "torch.profiler": partial(step, "torch"),
        },
    )
    for name, values in times.items():
        yield Figure(f"a step, {name}", [1000 * value for value in values], "ms")
    # Noise could make what wavelens adds negative, which no estimate of a ratio can take.
    ours, theirs = (
        [max(each - alone, alone / 1000) for each, alone in zip(times[name], times["alone"], strict=True)]
        for name in ("wavelens", "torch.profiler")
    )
    yield Figure("wavelens / Proton", ratios(times["wavelens"], times["Proton"]), "x", at_most=1)
    yield Figure(
        "added time, wavelens / torch.profiler with stacks", ratios(ours, theirs), "x", at_most=1 / 3
    )
    yield Figure("paused / alone", ratios(times["paused"], times["alone"]), "x", at_most=1.02)


def resident(recorder: int) -> tuple[float, float] | None:
    """The recorder's size and the program's, while that runs."""
    try:
        programs = [pid for pid in family(recorder) if not os.path.samefile(f"/proc/{pid}/exe", WAVELENS)]
        return megabytes(recorder, "VmRSS:"), megabytes(programs[0], "VmRSS:")
    except (OSError, IndexError):
        return None


def measure_memory(bench: Bench) -> Iterator[Figure]:
    seen = []
    with bench.started(bench.under_wavelens(launcher(bench, MANY_LAUNCHES), flags=["-q"])) as recorder:
        while recorder.poll() is None:
            if sizes := resident(recorder.pid):
                seen.append(sizes)
            time.sleep(0.1)
    bench.check(recorder)
    if bench.count("spans WHERE category = 'kernel'") != MANY_LAUNCHES:
        raise BenchError("the recording lacks kernels")
    for name, values in zip(("recorder", "program"), zip(*seen, strict=True), strict=True):
        early, whole = max(values[: len(values) // 5]), max(values)
        yield Figure(f"{name}: peak in the first fifth", [early], "MB", is_exact=True)
        yield Figure(
            f"{name}: peak of ten million launches / that", [whole / early], "x", at_most=1.1, is_exact=True
        )
    size = sum(path.stat().st_size for path in bench.recording.rglob("*") if path.is_file())
    yield Figure("recorded for each launch", [size / MANY_LAUNCHES], "B", is_exact=True)
