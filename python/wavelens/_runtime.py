"""Finds the functions of the injected runtime. include/wavelens/wavelens.h describes their table."""

import os
from collections.abc import Callable
from typing import Any

API_1_KEY = 0x574C0001
API_2_KEY = 0x574C0002


def find_table(key: int) -> Any:
    """Its entries are the addresses of functions. It is false if the runtime has no such table."""
    import ctypes

    buffer = (ctypes.c_void_p * 2)()
    ctypes.CDLL(None).confstr(key, buffer, ctypes.c_size_t(ctypes.sizeof(buffer)))
    return ctypes.cast(ctypes.c_void_p(buffer[0]), ctypes.POINTER(ctypes.c_void_p))


class Runtime:
    def __init__(self) -> None:
        import ctypes

        table = find_table(API_1_KEY)
        # These keep the GIL: releasing it would cost more than the call, and change how threads take turns.
        # They declare no argument types, whose conversion would turn a RecursionError into an ArgumentError.
        plain = ctypes.PYFUNCTYPE(None)
        set_counter: Callable[[bytes, int, ctypes.c_double], None] = plain(table[3])
        self.region_begin: Callable[[bytes, int], None] = plain(table[0])
        self.region_end: Callable[[], None] = plain(table[1])
        self.mark: Callable[[bytes, int], None] = plain(table[2])
        self.counter: Callable[[bytes, int, float], None] = lambda name, size, value: set_counter(
            name, size, ctypes.c_double(value)
        )
        self.thread_name: Callable[[bytes, int], None] = plain(table[4])
        self.pause: Callable[[], None] = plain(table[5])
        self.resume: Callable[[], None] = plain(table[6])
        points = find_table(API_2_KEY)
        self.points: list[Callable[[bytes, int], None]] = (
            [plain(each) for each in points[:3]] if points else []
        )


def connect() -> Runtime | None:
    """Outside wavelens, this does not even import ctypes."""
    try:
        os.confstr(API_1_KEY)
    except (AttributeError, OSError, ValueError):
        return None
    try:
        return Runtime()
    except ImportError:
        import warnings

        warnings.warn("wavelens records no annotations, as this Python has no ctypes", stacklevel=2)
        return None
