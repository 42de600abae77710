"""Decodes each batch in the process that trains. With the argument "fixed", eight workers do."""

import sys
import time

import torch


class Images(torch.utils.data.Dataset):
    def __len__(self):
        return 16 * 150

    def __getitem__(self, index):
        brightness = sum(i * index % 7 for i in range(20000))  # stands for decoding
        return torch.full((1024,), brightness / 1e5)


def train(workers):
    weights = torch.randn(4096, 4096, device="cuda")
    loader = torch.utils.data.DataLoader(Images(), batch_size=16, num_workers=workers)
    total = (weights @ weights).sum()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for batch in loader:  # planted
        total += batch.cuda(non_blocking=True).sum() + (weights @ weights @ weights).sum()
    torch.cuda.synchronize()
    print("seconds", time.perf_counter() - start)


train(8 if "fixed" in sys.argv else 0)
