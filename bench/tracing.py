"""What a traced call costs, beside `uftrace record -P .`, and what it takes on disk.

`CPU` is that of the program's thread, and `wall` includes its waits for the profiler.
"""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from estimate import ratios
from figure import Figure
from harness import BUILD, Bench, BenchError, Command
from support import workloads

PROGRAM = BUILD / "bench" / "traced_calls"
CALLS = {"alone": 100_000_000, "uftrace": 10_000_000, "wavelens": 30_000_000}
LONG_RUN = 100_000_000
CHOICE = ("-q", "--trace", "^small_function$")


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def command_for(bench: Bench, name: str) -> Command:
    program: Command = [PROGRAM, str(CALLS[name])]
    shutil.rmtree(bench.directory / "uftrace.data", ignore_errors=True)
    if name == "wavelens":
        return bench.under_wavelens(program, flags=CHOICE)
    return ["uftrace", "record", "-P", ".", *program] if name == "uftrace" else program


def run_once(bench: Bench, name: str) -> dict[str, float]:
    """For each call."""
    bench.run(command_for(bench, name))
    result: dict[str, float] = json.loads(bench.stdout.read_text())
    return result | {"bytes": bytes_in(bench.directory / "uftrace.data") / CALLS[name]}


def measure_storage(bench: Bench) -> Iterator[Figure]:
    bench.run(bench.under_wavelens([PROGRAM, str(LONG_RUN)], flags=CHOICE))
    size = bytes_in(bench.recording)
    recorded = bench.count("spans WHERE category = 'function'")
    if recorded != LONG_RUN:
        raise BenchError(f"{LONG_RUN} calls were recorded as {recorded}")
    yield Figure("calls lost of 100 million", [LONG_RUN - recorded], "", is_exact=True)
    yield Figure("on disk, for each of them", [size / recorded], "B", at_most=4, is_exact=True)

    bench.run(bench.under_wavelens(workloads.sqlite3(bench.directory, 0.1), flags=("-q", "--trace", ".")))
    each = bytes_in(bench.recording) / bench.count("spans WHERE category = 'function'")
    yield Figure("on disk, for each call of all of sqlite3", [each], "B", at_most=4, is_exact=True)


def measure(bench: Bench) -> Iterator[Figure]:
    if shutil.which("uftrace") is None:
        raise BenchError("uftrace is not installed")
    runs = bench.alternate({name: partial(run_once, bench, name) for name in CALLS})

    def added(name: str, clock: str) -> list[float]:
        return [run[clock] - alone[clock] for run, alone in zip(runs[name], runs["alone"], strict=True)]

    yield Figure("two clock reads", [run["floor"] for run in runs["alone"]], "ns")
    for clock in ("CPU", "wall"):
        yield Figure(f"{clock}: uftrace adds", added("uftrace", clock), "ns")
        yield Figure(f"{clock}: wavelens adds", added("wavelens", clock), "ns")
        shares = ratios(added("wavelens", clock), added("uftrace", clock))
        yield Figure(f"{clock}: wavelens / uftrace", shares, "x", at_most=0.3333)
    yield Figure("uftrace on disk, for each call", [runs["uftrace"][0]["bytes"]], "B", is_exact=True)
    yield from measure_storage(bench)
