import numpy as np


def analyse(values):
    np.sort(values)  # sorts
    np.sin(values)  # takes sines


for _ in range(8):
    analyse(np.random.default_rng(1).random(2_000_000))
