"""Keeps CPython's frames, code objects and thread states coming and going, and prints what it worked out."""

import asyncio
import gc
import os
import sys
import threading
import time


def recurse(depth):
    """Deep enough for the memory under its frames to be mapped and unmapped each time."""
    return depth and 1 + recurse(depth - 1)


def through_native_code(depth):
    return depth and 1 + sum(map(through_native_code, [depth - 1]))


def throw(depth):
    try:
        return throw(depth - 1) if depth else 1 // depth
    finally:
        next(value for value in range(3))


class Finalised:
    def __del__(self):
        recurse(5)


async def tasks():
    return sum(await asyncio.gather(*(asyncio.sleep(0, number) for number in range(20))))


def one_round():
    scope = {}
    exec("def fresh(x): return [x for x in range(x)]", scope)
    total = recurse(800) + through_native_code(60) + len(scope["fresh"](50)) + asyncio.run(tasks())
    try:
        throw(30)
    except ZeroDivisionError:
        Finalised()
    thread = threading.Thread(target=recurse, args=(300,))
    thread.start()
    thread.join()
    return total


def for_ever():
    while True:
        recurse(200)
        time.sleep(0.001)


threading.Thread(target=for_ever, daemon=True).start()  # still running while Python finalises
totals = set()
end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    totals.add(one_round())
    gc.collect(0)
sys.settrace(lambda *_: None)
totals.add(one_round())
sys.settrace(None)
if (child := os.fork()) == 0:
    os._exit(recurse(100))
print(totals, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
