"""Real programs from the distribution, with inputs that keep each busy for a few seconds.

Each function writes its input into a directory and returns the command to run there.
"""

import random
import subprocess
from pathlib import Path

COMPILER_INPUT = """
#include <bits/stdc++.h>
template <int N> struct Tag { int value; auto operator<=>(const Tag&) const = default; };
template <int N> long use(const std::string& text) {
  std::map<Tag<N>, std::vector<Tag<N>>> groups;
  for (char c : text) groups[{c % 7}].push_back({c});
  for (auto& [key, group] : groups) std::sort(group.begin(), group.end());
  if constexpr (N > 0) return groups.size() + use<N - 1>(text);
  return std::regex_search(text, std::regex("a+b"));
}
long run(const std::string& text) { return use<COPIES>(text); }
"""

DATABASE_INPUT = """
CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
  SELECT i, (i * 7919) % 100003 AS k, printf('%08x', i * 2654435761) AS s FROM n;
CREATE INDEX by_k ON t(k);
SELECT count(DISTINCT s), sum(length(s)) FROM t;
SELECT count(*) FROM t AS a JOIN t AS b ON a.i = b.k;
"""

WATER_PARAMETERS = """
integrator = md
nsteps = {steps}
dt = 0.001
coulombtype = PME
tcoupl = v-rescale
tc-grps = System
tau-t = 0.1
ref-t = 300
"""

WATER_TOPOLOGY = """
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""


def cc1plus(directory: Path, scale: float = 1, source: str = COMPILER_INPUT) -> list[str]:
    (directory / "input.cpp").write_text(source)
    preprocess = ["g++", "-std=c++20", f"-DCOPIES={int(8 * scale)}", "-E", "input.cpp", "-o", "input.ii"]
    subprocess.run(preprocess, cwd=directory, check=True)
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    return [compiler, "-quiet", "-fpreprocessed", "-std=c++20", "-O2", "input.ii", "-o", "input.s"]


def sqlite3(directory: Path, scale: float = 1) -> list[str]:
    return ["sqlite3", ":memory:", DATABASE_INPUT.format(rows=int(1_200_000 * scale))]


def zstd(directory: Path, scale: float = 1) -> list[str]:
    """Compresses on two threads and then decompresses, which runs assembly that has no unwind table."""
    generator = random.Random(1)
    words = ["".join(generator.choices("etaoinshrdlucm", k=generator.randint(2, 9))) for _ in range(50_000)]
    (directory / "input.txt").write_text(" ".join(generator.choices(words, k=int(1_200_000 * scale))))
    script = "zstd -q -f -T2 -B2M -17 input.txt && zstd -q -t " + " ".join(["input.txt.zst"] * 60)
    return ["sh", "-c", script]


def gromacs(directory: Path, scale: float = 1) -> list[str]:
    (directory / "water.mdp").write_text(WATER_PARAMETERS.format(steps=int(1200 * scale)))
    (directory / "water.top").write_text(WATER_TOPOLOGY)
    for step in (
        "solvate -cs spc216.gro -box 3 -o water.gro -p water.top",
        "grompp -f water.mdp -c water.gro -p water.top -o water.tpr",
    ):
        subprocess.run(["gmx", "-nobackup", *step.split()], cwd=directory, check=True, capture_output=True)
    return ["gmx", "-quiet", "-nobackup", "mdrun", "-s", "water.tpr", "-ntmpi", "1", "-ntomp", "2"]
