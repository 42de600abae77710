"""A loop that waits for a loader with workers, for the reason that the argument names."""

import os
import sys

import torch

# Samples, the work for each, workers, and epochs.
CASES = {"few": (1000, 30000, 1, 1), "crowded": (1000, 30000, 4, 1), "restarted": (64, 10, 2, 30)}


class Numbers(torch.utils.data.Dataset):
    def __len__(self):
        return samples

    def __getitem__(self, index):
        return sum(i * index % 7 for i in range(work))


def train():
    loader = torch.utils.data.DataLoader(Numbers(), batch_size=16, num_workers=workers)
    total = 0
    for _ in range(epochs):
        for batch in loader:
            total += batch.sum()


samples, work, workers, epochs = CASES[sys.argv[1]]
if sys.argv[1] == "crowded":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
train()
