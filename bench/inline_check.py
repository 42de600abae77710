"""Checks the inline chains in a recording of the big program against llvm-symbolizer's."""

import re
import subprocess
from pathlib import Path

import big_program
from harness import Bench, BenchError

# The file and line in a function and in each one that is inlined there, from the outside in.
Chain = tuple[tuple[str, int] | None, ...]


def place(file: str | None, line: int | None) -> tuple[str, int] | None:
    return (Path(file).name, line) if file and line else None


def distinct_addresses(program: Path) -> list[int]:
    """Every byte of code, less the units that are copies of others."""
    addresses: list[int] = []
    symbols = subprocess.check_output(["nm", "--print-size", program], text=True)
    for start, size, name in re.findall(r"^(\w+) (\w+) [TtWw] (.*)", symbols, re.MULTILINE):
        unit = re.search(r"unit(\d{4})", name)
        if unit is None or int(unit[1]) < big_program.DISTINCT_UNITS:
            addresses += range(int(start, 16), int(start, 16) + int(size, 16))
    return addresses


def llvm_chains(program: Path) -> set[Chain]:
    command = ["llvm-symbolizer", "--functions=none", "-e", str(program)]
    answers = subprocess.check_output(
        command, input="\n".join(map(hex, distinct_addresses(program))), text=True
    )
    chains = (re.findall(r"(.*):(\d+):\d+", answer) for answer in set(answers.strip().split("\n\n")))
    return {tuple(place(file, int(line)) for file, line in reversed(chain)) for chain in chains}


def recorded_chains(bench: Bench, program: Path) -> set[Chain]:
    chains: list[Chain] = []
    calls = f"frames WHERE module = '{program.name}' AND kind != 'loop'"
    sql = f"SELECT kind, file, line FROM {calls} ORDER BY stack, depth"
    for row in bench.query(sql):
        outer = chains.pop() if row["kind"] == "inline" else ()
        chains.append((*outer, place(row["file"], row["line"])))
    return set(chains)


def check(bench: Bench, program: Path) -> int:
    """Returns how many distinct chains were compared."""
    ours = recorded_chains(bench, program) - {(None,)}
    if not any(len(chain) > 1 for chain in ours):
        raise BenchError("the recording has no inlined frames")
    if wrong := ours - llvm_chains(program):
        raise BenchError(
            f"{len(wrong)} of {len(ours)} inline chains are not llvm-symbolizer's: {wrong.pop()}"
        )
    return len(ours)
