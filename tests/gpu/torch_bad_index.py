"""Looks up a row that is not there, and learns of it only later."""

import torch


def look_up(table):
    return table[torch.tensor([1, 99], device="cuda")]  # the bad index


if __name__ == "__main__":
    rows = look_up(torch.ones(4, 8, device="cuda"))
    print((rows * 2).sum().item())
