"""Our own work for a warm 64-frame sample, from the signal handler's entry to the published record."""

import json
from collections.abc import Iterator

from figure import Figure
from harness import BUILD, Bench, BenchError

WHOLE_SAMPLES = """samples WHERE stack IN (
  SELECT stack FROM frames GROUP BY stack
  HAVING count(DISTINCT CASE WHEN function LIKE '%level<%' THEN function END) = {levels}
    AND sum(depth = 0 AND function = '_start') AND NOT sum(kind = 'label'))"""


def run_once(bench: Bench) -> tuple[float, float]:
    """Microseconds for each sample, in the program and in the recorder."""
    whole = bench.run(bench.under_wavelens(bench.timed([BUILD / "bench" / "sample_cost"]), rate=20_000))
    result = json.loads(bench.stdout.read_text())
    samples = bench.count(WHOLE_SAMPLES.format(levels=result["levels"]))
    if samples != result["calls"]:
        raise BenchError(f"{result['calls']} calls of the handler made {samples} whole samples")
    return result["ns"] / 1e3, (whole.cpu - bench.program_cost().cpu) / bench.count("samples") * 1e6


def measure(bench: Bench) -> Iterator[Figure]:
    handler, recorder = zip(*(run_once(bench) for _ in range(bench.pairs)), strict=True)
    yield Figure("signal handler", list(handler), "µs", at_most=2)
    yield Figure("recorder's CPU, with its start, sealing, summary", list(recorder), "µs")
