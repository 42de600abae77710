"""Decodes each batch in the process that trains. With the argument "fixed", eight workers do."""

import sys
import time

import torch


class Images(torch.utils.data.Dataset):
    def __len__(self):
        return 16 * 300

    def __getitem__(self, index):
        brightness = sum(i * index % 7 for i in range(20000))  # stands for decoding
        return torch.full((1024,), brightness / 1e5)


def train(workers):
    batches = iter(torch.utils.data.DataLoader(Images(), batch_size=16, num_workers=workers))
    weights = torch.randn(4096, 4096, device="cuda")
    total = (weights @ weights).sum()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for batch in batches:  # planted
        total += batch.cuda(non_blocking=True).sum() + (weights @ weights @ weights).sum()
    torch.cuda.synchronize()
    print("seconds", time.perf_counter() - start)


train(8 if "fixed" in sys.argv else 0)
