"""A PyTorch training step that its launches bound.

The arguments are two FIFOs, as turns.py describes, and the profiler to run under: none, proton or torch.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable

import torch

WARM_STEPS = 8
STEPS_IN_TURN = 3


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


def main() -> None:
    asks, answers, profiler = sys.argv[1:]
    step = make_step()
    step()
    if profiler == "torch":
        profile = torch.profiler.profile(with_stack=True)
        profile.start()
    if profiler == "proton":
        from triton import profiler as proton

        proton.start("proton", context="python")
    with open(asks) as questions, open(answers, "w") as out:
        print(median_seconds(step, WARM_STEPS), file=out, flush=True)
        for _ in questions:
            step()
            print(median_seconds(step, STEPS_IN_TURN), file=out, flush=True)
    os._exit(0)  # no profile is wanted


if __name__ == "__main__":
    main()
