"""How merging scales, on recordings of 410 and 4,096 ranks that are made from a real one of LAMMPS on 8.

The larger, its scratch files and the viewer's index need about 8 GB of disk.
"""

import json
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from estimate import ratios
from figure import Figure
from harness import BUILD, WAVELENS, Bench, BenchError, Command
from viewer import MEASURE_PAGE, serving

MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe"]
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
FEW, MANY = 410, 4096


def record_real_job(bench: Bench) -> None:
    flags = ["--mca", "mpi_yield_when_idle", "1", "-n", "8"]
    bench.run(bench.under_wavelens([*MPIRUN, *flags, "lmp", "-in", MELT, "-log", "none"], flags=["-q"]))


def grown(bench: Bench, ranks: int) -> Path:
    path = bench.directory / f"{ranks}.wl"
    bench.run([BUILD / "bench" / "vary_ranks", bench.recording, path, "grow", str(ranks)])
    return path


def merge(bench: Bench, recording: Path, launcher: Command = (), flags: Command = ()) -> tuple[float, float]:
    """Its wall time, and the most megabytes that any of its processes had."""
    shutil.rmtree(recording / "merged", ignore_errors=True)
    cost = bench.run([*launcher, WAVELENS, "merge", *flags, recording])
    if f"of {int(recording.stem):,} ranks" not in bench.stdout.read_text():
        raise BenchError(f"not all ranks were merged: {bench.stdout.read_text()}")
    if "before they were sent" in bench.stderr.read_text():
        raise BenchError("the clocks were not aligned")
    return cost.wall, cost.peak_megabytes


def viewer_figures(bench: Bench, recording: Path) -> Iterator[Figure]:
    with serving(bench, recording) as server:
        command = ["node", str(MEASURE_PAGE), server.address]
        page = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        if len(server.get("ranks")["waits"]) != MANY:
            raise BenchError("the viewer lacks ranks")
        server.look_at_heap()
    yield Figure("viewer: first open, once merged", [server.open_seconds], "s", is_exact=True)
    yield Figure("viewer: its heap", [server.peak_heap], "MB", is_exact=True)
    yield Figure("viewer: the page's first paint", [page["first_paint_ms"]], "ms", is_exact=True)


def measure(bench: Bench) -> Iterator[Figure]:
    record_real_job(bench)
    few, many = grown(bench, FEW), grown(bench, MANY)
    one_thread = ["--threads", "1"]
    costs = bench.alternate(
        {
            f"{FEW} ranks, by threads": partial(merge, bench, few),
            f"{MANY:,} ranks, by threads": partial(merge, bench, many),
            f"{MANY:,} ranks, by one rank": partial(merge, bench, many, [*MPIRUN, "-n", "1"], one_thread),
            f"{MANY:,} ranks, by two ranks": partial(merge, bench, many, [*MPIRUN, "-n", "2"], one_thread),
        }
    )
    print(f"  {bench.stdout.read_text().strip().partition(': ')[2]}")
    seconds = {name: [wall for wall, _ in runs] for name, runs in costs.items()}
    for name, values in seconds.items():
        yield Figure(name, values, "s")
    small, large, alone, together = seconds.values()
    yield Figure(f"time for {MANY:,} ranks / for {FEW}", ratios(large, small), "x", at_most=12)
    yield Figure("one merge rank / two", ratios(alone, together), "x", at_least=1.6)
    peak = max(megabytes for runs in costs.values() for _, megabytes in runs)
    yield Figure("peak memory", [peak], "MB", at_most=2000, is_exact=True)
    streams = sum(path.stat().st_size for path in many.glob("*.wlstream"))
    yield Figure("the streams", [streams / 1e6], "MB", is_exact=True)
    yield Figure("the index", [(many / "merged" / "index").stat().st_size / 1e6], "MB", is_exact=True)
    yield from viewer_figures(bench, many)
