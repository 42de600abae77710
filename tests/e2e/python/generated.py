"""More functions than the runtime remembers, each freed before the next takes its memory."""

import time

BODY = """
def {name}():
    end = time.thread_time() + {seconds}
    while time.thread_time() < end:
        sum(range(2000))
"""


def run(name, seconds):
    scope = {"time": time}
    exec(BODY.format(name=name, seconds=seconds), scope)
    scope.pop(name)()


for number in range(3000):
    run(f"brief_{number}", 0.0002)
for letter in "abcde":
    run(f"long_{letter}", 0.05)
