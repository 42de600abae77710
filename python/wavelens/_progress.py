"""The progress points of `wavelens causal`. Elsewhere they do nothing."""

from wavelens._annotations import RUNTIME, encode

POINTS = [] if RUNTIME is None else RUNTIME.points


def visit(entry: int, name: str) -> None:
    text = encode(name)
    POINTS[entry](text, len(text))


def progress(name: str) -> None:
    """Says that one more unit of work is done."""
    if POINTS:
        visit(0, name)


def latency_begin(name: str) -> None:
    """Begins a request. Requests may overlap, and end on another thread."""
    if POINTS:
        visit(1, name)


def latency_end(name: str) -> None:
    """Ends one of the requests of that name."""
    if POINTS:
        visit(2, name)


class Latency:
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        latency_begin(self.name)

    def __exit__(self, *error: object) -> None:
        latency_end(self.name)


def latency(name: str) -> Latency:
    """One request, as a context manager: `with latency("request"):`."""
    return Latency(name)
