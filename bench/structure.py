"""What finding loops adds to the first report on cc1plus.

The names are deleted first, so the report does all the sealing. It is profiled itself, and its CPU time is
split by call path.
"""

import shutil
from collections.abc import Iterator

from estimate import ratios
from figure import Figure
from harness import WAVELENS, Bench
from support import workloads

SPLIT = """SELECT sum(value) AS ns, stack IN (SELECT stack FROM frames WHERE function LIKE '%Structure::%'
  OR function LIKE '%::read_code(%' OR function LIKE '%::loops_by_frame(%') AS is_in
  FROM samples WHERE metric = 'cpu_time' GROUP BY is_in"""


def measure(bench: Bench) -> Iterator[Figure]:
    bench.run(bench.under_wavelens(workloads.cc1plus(bench.directory)))
    compilation = bench.recording.rename(bench.directory / "compilation.wl")

    def first_report() -> dict[str, float]:
        shutil.rmtree(compilation / "names")
        bench.run(bench.under_wavelens([WAVELENS, "report", compilation]))
        rows = bench.query(SPLIT)
        return {"structure" if row["is_in"] else "rest": row["ns"] / 1e9 for row in rows}

    runs = bench.alternate({"report": first_report})["report"]
    structure, rest = ([run[key] for run in runs] for key in ("structure", "rest"))
    yield Figure("first report without structure, CPU", rest, "s")
    yield Figure("structure / the rest", ratios(structure, rest), "x", at_most=0.25)
