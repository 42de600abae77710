"""Reaches one native call by many Python paths, again and again. Prints how often."""

import ctypes
import os
import sys
import threading

library = ctypes.CDLL(sys.argv[1])
calls = []


def name_of_path():
    places, frame = [], sys._getframe(1)
    while frame is not None:
        if not frame.f_code.co_filename.endswith("threading.py"):
            places.insert(0, f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}")
        frame = frame.f_back
    calls.append(1)
    return " ".join(places).encode()


def leaf():
    library.leave_range(name_of_path())


def twice():
    leaf()
    leaf()


def descend(depth):
    return descend(depth - 1) if depth else twice()


def produce():
    yield leaf()
    yield leaf()


class Model:
    def __init__(self):
        leaf()


def work():
    for round_number in range(200):
        twice()
        descend(round_number % 7)
        list(produce())
        Model()
        # Each of these takes the memory that the last one left.
        exec(compile("\n" * (round_number % 3) + "leaf()", f"cell{round_number % 5}.py", "exec"))
    for number in range(200):
        names = {"leaf": leaf}
        exec(compile("\n\ndef generated():\n    leaf()", f"file_{number:03}.py", "exec"), names)
        names["generated"]()
        names.clear()


worker = threading.Thread(target=work)
worker.start()
work()
worker.join()
print(len(calls))
