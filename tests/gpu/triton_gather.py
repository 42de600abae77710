"""A Triton kernel that is slow on one line, and a product of matrices."""

import torch
import triton
import triton.language as tl

SIZE = 1 << 26


@triton.jit
def gather(values, sums, size: tl.constexpr, block: tl.constexpr):
    places = tl.program_id(0) * block + tl.arange(0, block)
    total = tl.zeros([block], tl.float32)
    for step in range(64):
        total += tl.load(values + ((places * 4099 + step * 1048583) & (size - 1)))  # planted: gather
    tl.store(sums + places, total)


def main():
    values, sums = torch.ones(SIZE, device="cuda"), torch.zeros(1 << 18, device="cuda")
    for _ in range(5):
        gather[(1 << 10,)](values, sums, SIZE, 256)
    square = torch.ones(4096, 4096, device="cuda", dtype=torch.bfloat16)
    print(sums[0].item(), (square @ square)[0, 0].item())


main()
