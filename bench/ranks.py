"""The memory that wavelens adds for each further rank on a machine.

It is the proportional set size of the recorders and the programs, which counts the runtime and the rings,
less that of the programs alone. Jobs of two sizes are compared, so that what a machine pays once drops out.
"""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from harness import Bench, BenchError, Command
from memory import family

FEW, MANY = 2, 10
SECONDS = 8  # between the first two sealings
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"]
# Its stacks have Python and native frames.
PROGRAM = ["/usr/bin/python3", "-c", "import json\nwhile True: json.loads(json.dumps(list(range(999))))"]


def proportional_megabytes(pid: int) -> float:
    try:
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    except OSError:  # a sealing child that has just ended
        return 0
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6


def job_megabytes(bench: Bench, count: int, command: Command, seconds: int) -> float:
    """Of all that the launcher has started, after that many seconds."""
    with bench.started([*OPEN_MPI, "-n", str(count), *command]) as launcher:
        time.sleep(seconds)
        if launcher.poll() is not None:
            raise BenchError("the job ended early:\n" + bench.stderr.read_text(errors="replace"))
        total = sum(proportional_megabytes(pid) for pid in family(launcher.pid)[1:])
        launcher.terminate()
        launcher.wait()
    return total


def added_for_each_rank(bench: Bench) -> float:
    few, many = (
        job_megabytes(bench, count, bench.under_wavelens(PROGRAM), SECONDS)
        - job_megabytes(bench, count, PROGRAM, 2)
        for count in (FEW, MANY)
    )
    return (many - few) / (MANY - FEW)


def measure(bench: Bench) -> Iterator[Figure]:
    if shutil.which(OPEN_MPI[0]) is None:
        raise BenchError("OpenMPI is not installed")
    yield Figure(
        "each further rank", [added_for_each_rank(bench) for _ in range(bench.pairs)], "MB", at_most=8
    )
