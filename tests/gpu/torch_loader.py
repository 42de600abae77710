"""A loop that waits for a loader with workers, for the reason that the argument names."""

import os
import sys
import time

import torch

# Samples, the work for each, the size of a batch, workers, and epochs.
CASES = {
    "few": (1000, 30000, 16, 1, 1),
    "crowded": (1000, 30000, 16, 4, 1),
    "restarted": (32, 10, 16, 2, 30),
    "spawned": (32, 10, 16, 2, 1),
    "spawned_twice": (32, 10, 16, 1, 2),
    "importing": (32, 10, 16, 1, 1),
    "preparing": (32, 10, 16, 1, 1),
    "remote": (800, 10, 16, 2, 1),
    "tiny": (2000, 1, 1, 2, 2),
}


class Numbers(torch.utils.data.Dataset):
    def __len__(self):
        return samples

    def __getitem__(self, index):
        if case == "remote":
            time.sleep(0.003)
        if case == "importing":
            import torch._dynamo  # noqa: F401
        return sum(i * index % 7 for i in range(work))


def prepare(worker):
    for i in range(30_000_000):
        worker += i


def train():
    loader = torch.utils.data.DataLoader(
        Numbers(),
        batch_size=batch_size,
        num_workers=workers,
        multiprocessing_context="spawn" if case.startswith("spawned") else "fork",
        worker_init_fn=prepare if case == "preparing" else None,
    )
    total = 0
    for _ in range(epochs):
        for batch in loader:
            total += batch.sum()


case = sys.argv[1]
samples, work, batch_size, workers, epochs = CASES[case]
if case == "crowded":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
if __name__ == "__main__":
    train()
