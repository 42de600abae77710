"""What recording MPI adds to a ping-pong through shared memory, and to LAMMPS.

A round trip is two calls on each rank, so the gain of a call is half that of a round trip. It is over calls
that bypass the probe in the same run, so it leaves out sampling. A `burst` fits in the ring. `sustained` is
nothing but messages, while the recorder stores them; with no spare core, the ranks wait for it.
"""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from estimate import ratios
from figure import Figure
from harness import Bench, BenchError, Command

PING_PONG = Path(__file__).with_name("ping_pong.c")
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
LAUNCHERS = {
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--use-hwthread-cpus", "-n", "2"],
    "mpich": ["mpirun.mpich", "-bind-to", "hwthread", "-n", "2"],
}
LEAST_GAIN_NS = 1  # an estimate needs positive values


def ping_pong(bench: Bench, library: str) -> Iterator[Figure]:
    program = bench.directory / f"ping_pong_{library}"
    bench.run([f"mpicc.{library}", "-O2", PING_PONG, "-o", program, "-ldl"])
    runs: list[dict[str, float]] = []
    for _ in range(bench.pairs):
        bench.run(bench.under_wavelens([*LAUNCHERS[library], program]))
        runs.append(json.loads(bench.stdout.read_text()))
    if (count := bench.count("span_values WHERE name = 'received'")) != runs[-1]["messages"]:
        raise BenchError(f"{runs[-1]['messages']} messages made {count} receives")

    for key, target in (("burst", 150), ("sustained", None)):
        gains = [max(run[f"{key} gain"], LEAST_GAIN_NS) for run in runs]
        yield Figure(f"{library}, {key}: a call that is only sampled", [run[key] for run in runs], "ns")
        yield Figure(f"{library}, {key}: a recorded call gains", gains, "ns", at_most=target)


def melt(bench: Bench, command: Command, is_recorded: bool) -> dict[str, float]:
    cost = bench.run(bench.under_wavelens(command) if is_recorded else command)
    [loop] = re.findall(r"Loop time of (\S+)", bench.stdout.read_text())
    return {"time steps": float(loop), "whole command": cost.wall}


def lammps(bench: Bench) -> Iterator[Figure]:
    script = bench.directory / "in.melt"
    script.write_text(re.sub(r"(?m)^run\s.*", "run 3000", MELT.read_text()))
    command: Command = [*LAUNCHERS["openmpi"], "lmp", "-in", script, "-log", "none"]
    melt(bench, command, True)  # warms the caches
    runs = bench.alternate(
        {is_recorded: partial(melt, bench, command, is_recorded) for is_recorded in (False, True)}
    )
    for key, target in (("time steps", 1.05), ("whole command", None)):
        alone, recorded = ([run[key] for run in runs[is_recorded]] for is_recorded in (False, True))
        yield Figure(f"LAMMPS alone, {key}", alone, "s")
        yield Figure(f"LAMMPS, {key}: recorded / alone", ratios(recorded, alone), "x", at_most=target)


def measure(bench: Bench) -> Iterator[Figure]:
    for library in LAUNCHERS:
        yield from ping_pong(bench, library)
    yield from lammps(bench)
