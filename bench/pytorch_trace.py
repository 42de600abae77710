"""Writes a made-up Chrome trace, laid out as PyTorch does it: all operators, then the GPU's side."""

from collections.abc import Callable
from pathlib import Path

OPERATORS_IN_STEP = 500
OPERATOR_NS = 40_000
START_NS = 4_203_669_603_187_439
PID = 597_913
KERNEL_NS = 6_881


def microseconds(nanoseconds: int) -> str:
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03}"


def span(category: str, name: str, start: int, length: int, arguments: str, place: tuple[int, int]) -> str:
    return (
        f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", "pid": {place[0]}, "tid": {place[1]},\n'
        f'    "ts": {microseconds(START_NS + start)}, "dur": {microseconds(length)},\n'
        f'    "args": {{\n      {arguments}\n    }}\n  }},\n'
    )


def flow(phase: str, number: int, start: int, place: tuple[int, int]) -> str:
    binding = ', "bp": "e"' if phase == "f" else ""
    return (
        f'  {{\n    "ph": "{phase}", "id": {number}, "pid": {place[0]}, "tid": {place[1]}, '
        f'"ts": {microseconds(START_NS + start)},\n    "cat": "ac2g", "name": "ac2g"{binding}\n  }},\n'
    )


def host_side(number: int) -> str:
    start, place = number * OPERATOR_NS + number * 7919 % 997, (PID, PID)
    shapes = '"Input type": ["float", "float", "Scalar"], "Input Dims": [[64, 256, 56, 56], [256], []]'
    common = f'"External id": {number},"Record function id": 0, "Ev Idx": {2 * number}'
    text = ""
    if number % OPERATORS_IN_STEP == 0:
        name = f"ProfilerStep#{number // OPERATORS_IN_STEP}"
        text = span(
            "user_annotation", name, number * OPERATOR_NS, OPERATORS_IN_STEP * OPERATOR_NS, common, place
        )
    outer = f'{common}, "Sequence number": {number}, "Fwd thread id": 0, {shapes}'
    text += span("cpu_op", f"aten::layer_{number % 97}", start + 100, 30_000 + number % 1013, outer, place)
    return text + span("cpu_op", "aten::empty", start + 1000, 2_000 + number % 211, common, place)


def gpu_side(number: int) -> str:
    start, host, stream = number * OPERATOR_NS + 10_000 + number * 7919 % 997, (PID, PID), (0, 7)
    common = f'"External id": {number}, "correlation": {number + 1}'
    shape = (
        '"queued": 0, "device": 0, "context": 1,\n      "stream": 7, "registers per thread": 40,\n'
        '      "shared memory": 400,\n      "blocks per SM": 4.740741,\n      "warps per SM": 75.851852,\n'
        '      "grid": [512, 1, 1],\n      "block": [512, 1, 1],\n      "est. achieved occupancy %": 75'
    )
    name = f"void at::native::vectorized_elementwise_kernel<4, Functor{number % 97}<float>, char*>(int)"
    return (
        span("kernel", name, start + 15_000, KERNEL_NS, f"{common}, {shape}", stream)
        + flow("f", number + 1, start + 15_000, stream)
        + span(
            "cuda_runtime", "cudaLaunchKernel", start, 5_000 + number % 307, f'{common}, "cbid": 211', host
        )
        + flow("s", number + 1, start, host)
    )


def write(path: Path, size: int) -> int:
    """Makes it about that many bytes. Returns the number of its kernels."""
    likely = size // 2000 | 1
    kernels = size // len(host_side(likely) + gpu_side(likely))
    sides: list[Callable[[int], str]] = [host_side, gpu_side]
    with path.open("w") as file:
        file.write('{\n  "schemaVersion": 1,\n  "traceEvents": [\n')
        for side in sides:
            file.writelines(map(side, range(kernels)))
        file.write(
            f'  {{"name": "process_name", "ph": "M", "pid": {PID}, "args": {{"name": "python"}}}}\n  ]\n}}\n'
        )
    return kernels
