"""What sampling Python with native frames costs, beside py-spy.

`program` is the wall time of the script's own work, which it measures itself. `CPU` covers the whole command.
"""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from estimate import ratios
from figure import Figure
from harness import BUILD, Bench, BenchError, Command

PYTHON = BUILD / "pythons/3.13/bin/python"
SCRIPT = Path(__file__).with_name("python_workload.py")


def run_once(bench: Bench, command: Callable[[], Command]) -> dict[str, float]:
    cpu = bench.run(command()).cpu
    return {"CPU": cpu, "program": float((bench.directory / "program.time").read_text())}


def measure(bench: Bench) -> Iterator[Figure]:
    py_spy = shutil.which("py-spy", path=BUILD / "py-spy/bin") or shutil.which("py-spy")
    if py_spy is None or not PYTHON.exists():
        raise BenchError(
            "py-spy and Python 3.13 come from conda-forge: install micromamba, and run this again"
        )
    command: Command = [PYTHON, SCRIPT, "program.time"]
    spy = [py_spy, "record", "--native", "--rate", "100", "--format", "raw", "-o", "spy.txt", "--", *command]
    # py-spy's exit status depends on how it sees the program end, so its output is checked instead.
    commands: dict[str, Callable[[], Command]] = {
        "alone": lambda: command,
        "wavelens": partial(bench.under_wavelens, command),
        "py-spy": lambda: ["sh", "-c", 'rm -f spy.txt; "$@"; test -s spy.txt', "sh", *spy],
    }
    bench.run(bench.under_wavelens(command))  # warms the caches
    in_python = (
        "samples WHERE metric = 'cpu_time' AND stack IN (SELECT stack FROM frames WHERE kind = 'python')"
    )
    if bench.count(in_python) < 1000:
        raise BenchError("the recording has too few samples with Python frames")
    runs = bench.alternate({key: partial(run_once, bench, make) for key, make in commands.items()})

    yield Figure("alone, program", [run["program"] for run in runs["alone"]], "s")
    for clock in ("program", "CPU"):
        alone, ours, theirs = ([run[clock] for run in runs[key]] for key in commands)
        limit = 1.05 if clock == "program" else None
        yield Figure(f"{clock}: wavelens at 1 kHz / alone", ratios(ours, alone), "x", at_most=limit)
        yield Figure(f"{clock}: py-spy at 100 Hz / alone", ratios(theirs, alone), "x")
        yield Figure(f"{clock}: wavelens / py-spy", ratios(ours, theirs), "x", at_most=1)
