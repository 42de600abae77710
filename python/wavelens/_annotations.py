"""What a program tells wavelens about itself."""

import sys
import threading
from types import FrameType
from typing import overload

from wavelens._runtime import Runtime, connect
from wavelens._scope import Function, around

RUNTIME = connect()


def encode(name: object) -> bytes:
    return str(name).encode("utf-8", "backslashreplace")


def is_active() -> bool:
    """Whether the program is running under wavelens, paused or not."""
    return RUNTIME is not None


def mark(name: str) -> None:
    """Notes a moment on this thread, with its call path."""
    if RUNTIME is not None:
        text = encode(name)
        RUNTIME.mark(text, len(text))


def counter(name: str, value: float) -> None:
    """Sets the value that one of the process's counters has from now on, if it is a number."""
    if RUNTIME is None:
        return
    try:
        number = float(value)
    except Exception:  # a program that runs alone must also run under wavelens
        return
    text = encode(name)
    RUNTIME.counter(text, len(text), number)


def thread_name(name: str) -> None:
    """Names this thread in the recording."""
    if RUNTIME is not None:
        text = encode(name)
        RUNTIME.thread_name(text, len(text))


def pause() -> None:
    """Stops the recording of this whole process. Pauses do not nest."""
    if RUNTIME is not None:
        RUNTIME.pause()


def resume() -> None:
    """Starts the recording of this whole process."""
    if RUNTIME is not None:
        RUNTIME.resume()


class OpenRegions(threading.local):
    """Outermost first, each with its name and the frame that entered it."""

    def __init__(self) -> None:
        self.entries: list[tuple[Region, bytes, FrameType]] = []


OPEN = OpenRegions()


class Region:
    """A context manager and a decorator. It may be used again, within itself, and by several threads."""

    __slots__ = ("name",)

    def __init__(self, name: str | None) -> None:
        self.name = name

    def __enter__(self) -> None:
        if RUNTIME is not None:
            frame = sys._getframe(1)
            text = encode(frame.f_code.co_name if self.name is None else self.name)
            RUNTIME.region_begin(text, len(text))
            OPEN.entries.append((self, text, frame))

    def __exit__(self, *error: object) -> None:
        if RUNTIME is None:
            return
        entries = OPEN.entries
        frame = sys._getframe(1)
        if entries and entries[-1][0] is self and entries[-1][2] is frame:
            entries.pop()
            RUNTIME.region_end()
        else:
            self._end_out_of_turn(RUNTIME, frame)

    def _end_out_of_turn(self, runtime: Runtime, frame: FrameType) -> None:
        """Tasks take turns on a thread, but its regions must nest. Those in the way end and begin again."""
        entries = OPEN.entries
        own = [index for index, entry in enumerate(entries) if entry[0] is self]
        if not own:
            return  # it began on another thread, and lasts until that ends
        index = max(own, key=lambda index: (entries[index][2] is frame, index))
        for _ in entries[index:]:
            runtime.region_end()
        del entries[index]
        for _, text, _ in entries[index:]:
            runtime.region_begin(text, len(text))

    def __call__(self, function: Function) -> Function:
        if RUNTIME is None:
            return function
        if self.name is not None:
            return around(self, function)
        return around(Region(getattr(function, "__qualname__", type(function).__qualname__)), function)


NO_REGION = Region("")


@overload
def region(name: str | None = None, /) -> Region: ...
@overload
def region(function: Function, /) -> Function: ...
def region(subject: object = None, /) -> object:
    """A named interval on this thread: `with region("load"):`, `@region("load")` or `@region`.

    With no name it takes the function's. A decorated generator or coroutine has a region for each stretch in
    which it runs.
    """
    if callable(subject) or (type(subject) is not str and isinstance(subject, classmethod)):
        return Region(None)(subject)  # type: ignore[type-var]
    if RUNTIME is None:
        return NO_REGION
    return Region(None if subject is None else str(subject))


class Switch:
    """Turns the recording one way while any use of it is open, and then the other way."""

    def __init__(self, is_pause: bool) -> None:
        self._begin, self._end = (pause, resume) if is_pause else (resume, pause)
        self._uses: list[None] = []

    def __enter__(self) -> None:
        self._uses.append(None)
        self._begin()

    def __exit__(self, *error: object) -> None:
        self._uses.pop()
        if not self._uses:
            self._end()

    def __call__(self, function: Function) -> Function:
        return function if RUNTIME is None else around(self, function)


PAUSED, RESUMED = Switch(is_pause=True), Switch(is_pause=False)


def paused() -> Switch:
    """A context manager and decorator that pauses the recording, and resumes it afterwards."""
    return PAUSED


def resumed() -> Switch:
    """The opposite, for a run under `wavelens record --paused`."""
    return RESUMED
