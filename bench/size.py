"""The size of a recording of cc1plus."""

from collections.abc import Iterator

from estimate import ratios
from figure import Figure
from harness import Bench
from support import workloads


def measure(bench: Bench) -> Iterator[Figure]:
    command = workloads.cc1plus(bench.directory)

    def ours() -> dict[str, float]:
        bench.run(bench.under_wavelens(command))
        sizes = {path: path.stat().st_size for path in bench.recording.rglob("*") if path.is_file()}
        streams = sum(size for path, size in sizes.items() if path.suffix == ".wlstream")
        return {"whole": sum(sizes.values()), "streams": streams, "samples": bench.count("samples")}

    def perf() -> dict[str, float]:
        bench.run(bench.under_perf(command))
        return {"whole": bench.perf_data.stat().st_size}

    runs = bench.alternate({"wavelens": ours, "perf": perf})
    whole, streams, samples = (
        [run[key] for run in runs["wavelens"]] for key in ("whole", "streams", "samples")
    )
    theirs = [run["whole"] for run in runs["perf"]]
    yield Figure("samples", samples, "")
    yield Figure("streams, for each sample", ratios(streams, samples), "B", at_most=48)
    yield Figure("whole recording, for each sample", ratios(whole, samples), "B")
    yield Figure("perf.data / whole recording", ratios(theirs, whole), "x", at_least=50)
