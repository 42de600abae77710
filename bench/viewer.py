"""How the viewer scales, on made-up recordings of 1, 10 and 100 million events, and on one of 4,096 threads.

The page is timed in Chromium by viewer/bench/measure.js. The server is also timed alone, with the questions
that a page asks. The largest recording and its index need about 7 GB of disk.
"""

import json
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from estimate import ratios
from figure import Figure
from harness import BUILD, WAVELENS, Bench, BenchError
from memory import megabytes

MEASURE_PAGE = Path(__file__).parents[1] / "viewer" / "bench" / "measure.js"
POLL_SECONDS = 0.005
LANES_ON_SCREEN = 24
TILES_ON_SCREEN = 4
TILE_BUCKETS = 512
FINEST_LEVEL = 4


@dataclass(frozen=True)
class Shape:
    name: str
    events: int
    threads: int = 16


SMALLEST, LARGEST = Shape("1 M events", 10**6), Shape("100 M events", 10**8)
WIDEST = Shape("4,096 threads", 10**7, 4096)
SHAPES = (SMALLEST, Shape("10 M events", 10**7), LARGEST, WIDEST)


class Server:
    """A `wavelens view` that has opened its recording."""

    def __init__(self, bench: Bench, process: subprocess.Popen[bytes], start: float) -> None:
        self.pid = process.pid
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.address = ""
        self.peak_heap = 0.0
        self.longest_silence = 0.0  # for which the progress that it showed stood still
        status, changed_at = {"generation": 0}, start
        while status["generation"] == 0:
            time.sleep(POLL_SECONDS)
            if process.poll() is not None:
                bench.check(process)
            self.address = self.address or bench.stdout.read_text().strip()
            latest = self.get("status") if self.address else status
            self.longest_silence = max(self.longest_silence, time.perf_counter() - changed_at)
            if latest != status:
                status, changed_at = latest, time.perf_counter()
            self.look_at_heap()
        self.open_seconds = time.perf_counter() - start

    def look_at_heap(self) -> None:
        self.peak_heap = max(self.peak_heap, megabytes(self.pid, "RssAnon:"))

    def fetch(self, name: str, body: bytes | None = None) -> bytes:
        with self.opener.open(f"{self.address}api/{name}", body) as response:
            answer: bytes = response.read()
        if b'{"error":' in answer:
            raise BenchError(f"the server refused a question: {answer[answer.index(b'cause') :][:200]!r}")
        return answer

    def get(self, name: str) -> Any:
        return json.loads(self.fetch(name))

    def screen_ms(self, lanes: int, level: int, ts: int) -> float:
        first = ts // (TILE_BUCKETS << level) - TILES_ON_SCREEN // 2
        tiles = [f"level={level}&index={first + i}" for i in range(TILES_ON_SCREEN)]
        questions = [f"tile?lane={lane}&{tile}" for lane in range(lanes) for tile in tiles]
        start = time.perf_counter()
        self.fetch("ask", "\n".join(questions + [f"arrows?{tile}" for tile in tiles]).encode())
        return (time.perf_counter() - start) * 1000

    def steps_ms(self) -> list[float]:
        """Zooms in from the whole run, and pans at each level."""
        layout = self.get("layout")
        lanes, middle = min(len(layout["lanes"]), LANES_ON_SCREEN), layout["end"] // 2
        return [
            self.screen_ms(lanes, level, middle + pan * (TILE_BUCKETS << level))
            for level in range(layout["coarsest_level"] - 2, FINEST_LEVEL - 1, -1)
            for pan in (0, TILES_ON_SCREEN)
        ]


@contextmanager
def serving(bench: Bench, recording: Path) -> Iterator[Server]:
    start = time.perf_counter()
    with bench.started([WAVELENS, "view", recording, "--no-open"]) as process:
        yield Server(bench, process, start)


def recording_of(bench: Bench, shape: Shape) -> Path:
    return bench.directory / f"{shape.events}-{shape.threads}.wl"


def first_open(bench: Bench, shape: Shape) -> Server:
    bench.empty_cache()
    with serving(bench, recording_of(bench, shape)) as server:
        return server


def slow_end(values: list[float]) -> float:
    return statistics.quantiles(values, n=10, method="inclusive")[-1]


def visit(bench: Bench, shape: Shape) -> dict[str, float]:
    """The server's time to open is added to the page's, though a browser would start meanwhile."""
    with serving(bench, recording_of(bench, shape)) as server:
        command = ["node", str(MEASURE_PAGE), server.address]
        page = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        server.look_at_heap()
    with serving(bench, recording_of(bench, shape)) as alone:
        answers = alone.steps_ms()
    return {
        "first paint": server.open_seconds * 1000 + page["first_paint_ms"],
        "pan or zoom, median": statistics.median(page["step_ms"]),
        "pan or zoom, 9th decile": slow_end(page["step_ms"]),
        "server alone, open": alone.open_seconds * 1000,
        "server alone, slowest step": max(answers),
        "scrolling, 9th decile frame": slow_end(page["scroll_frame_ms"]) if shape == WIDEST else 0,
        "heap": server.peak_heap,
    }


def first_open_figures(bench: Bench) -> Iterator[Figure]:
    opens = bench.alternate({shape: partial(first_open, bench, shape) for shape in SHAPES})
    seconds = {shape: [server.open_seconds for server in opens[shape]] for shape in SHAPES}
    for shape in SHAPES:
        yield Figure(f"{shape.name}: first open", seconds[shape], "s")
        heaps = [server.peak_heap for server in opens[shape]]
        yield Figure(f"{shape.name}: heap in the first open", heaps, "MB", at_most=1000)
    growth = [
        ratio * SMALLEST.events / LARGEST.events for ratio in ratios(seconds[LARGEST], seconds[SMALLEST])
    ]
    yield Figure("first open for each event, largest / smallest", growth, "x", at_most=1.5)
    silences = [server.longest_silence for server in opens[LARGEST]]
    yield Figure(f"{LARGEST.name}: longest halt in progress", silences, "s", at_most=5)


def later_figures(bench: Bench) -> Iterator[Figure]:
    for shape in SHAPES:
        with serving(bench, recording_of(bench, shape)):
            pass
    visits = bench.alternate({shape: partial(visit, bench, shape) for shape in SHAPES})

    def values(shape: Shape, name: str) -> list[float]:
        return [one[name] for one in visits[shape]]

    for name, aim in (
        ("first paint", 1000),
        ("pan or zoom, median", 50),
        ("pan or zoom, 9th decile", None),
        ("server alone, open", None),
        ("server alone, slowest step", 50),
    ):
        for shape in SHAPES:
            yield Figure(f"{shape.name}: {name}", values(shape, name), "ms", at_most=aim)
        if not name.startswith("server"):
            growth = ratios(values(LARGEST, name), values(SMALLEST, name))
            yield Figure(f"{name}, largest / smallest", growth, "x", at_most=2)
    yield Figure(f"{LARGEST.name}: heap in use", values(LARGEST, "heap"), "MB", at_most=1000)
    frame = "scrolling, 9th decile frame"
    yield Figure(f"{WIDEST.name}: {frame}", values(WIDEST, frame), "ms", at_most=34)


def measure(bench: Bench) -> Iterator[Figure]:
    for shape in SHAPES:
        maker = BUILD / "bench" / "make_recording"
        bench.run([maker, recording_of(bench, shape), str(shape.events), str(shape.threads)])
    yield from first_open_figures(bench)
    yield from later_figures(bench)
