"""Three quarters of each step are in `heavy`, which is all of its request."""

import time

import wavelens


def heavy():
    return sum(range(150_000))  # heavy line


def light():
    return sum(range(50_000))


end = time.monotonic() + 1.5
while time.monotonic() < end:
    with wavelens.latency("request"):
        heavy()
    light()
    wavelens.progress("step")
print("done")
