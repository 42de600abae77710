"""A PyTorch training step that its launches bound. Writes the median step's seconds to the file named first.

The second argument is the profiler to run it under: none, proton or torch.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

WARM_STEPS = 15
TIMED_STEPS = 40


def make_step() -> Callable[[], None]:
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), foreach=False)
    inputs = torch.randn(4, 32, 128, device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        model(inputs).square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()

    return step


def median_seconds(step: Callable[[], None], count: int) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def under(profiler: str, step: Callable[[], None]) -> float:
    if profiler == "torch":
        with torch.profiler.profile(with_stack=True):
            return median_seconds(step, TIMED_STEPS // 4)
    if profiler == "proton":
        from triton import profiler as proton

        proton.start("proton", context="python")
    return median_seconds(step, TIMED_STEPS)


def main() -> None:
    step = make_step()
    median_seconds(step, WARM_STEPS)
    Path(sys.argv[1]).write_text(str(under(sys.argv[2], step)))


if __name__ == "__main__":
    main()
