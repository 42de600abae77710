"""The examples that each have one planted problem, for the tests and the benchmark of `explain`."""

import sys
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "examples/planted"
OPENCL = ("-l:libOpenCL.so.1",)
TWO_RANKS = ("mpirun.mpich", "-n", "2")


@dataclass(frozen=True)
class Planted:
    name: str
    kind: str
    function: str
    compiler: str = "gcc"
    build_flags: tuple[str, ...] = ()
    launcher: tuple[str, ...] = ()
    record_flags: tuple[str, ...] = ()
    rate_hz: int = 1000

    @property
    def source(self) -> Path:
        return FOLDER / self.name

    @property
    def is_script(self) -> bool:
        return self.source.suffix == ".py"

    def lines(self) -> list[int]:
        """Those that are marked as the problem."""
        lines = self.source.read_text().split("\n")
        return [number for number, line in enumerate(lines, 1) if line.endswith(("// planted", "# planted"))]

    def command(self, program: Path, is_fixed: bool) -> list[str]:
        start = [sys.executable] if self.is_script else self.launcher
        return [*start, str(program), *(["fixed"] if is_fixed else [])]


def cuda(name: str, kind: str, function: str, record_flags: tuple[str, ...] = ()) -> Planted:
    return Planted(f"cuda/{name}", kind, function, "nvcc", ("-arch=native",), record_flags=record_flags)


ON_CPU = [
    Planted("hot_spot.c", "cpu_hot_spot", "count_by_searching"),
    Planted("allocator_churn.c", "allocator_churn", "with_new_buffers"),
    Planted("fresh_pages.c", "allocator_churn", "with_new_images"),
    Planted("exceptions.cpp", "exceptions", "read_field", "g++"),
    Planted("tiny_io.c", "tiny_io", "save_each", record_flags=("--io",)),
    Planted("polling.c", "blocking", "poll_until_done"),
    Planted("lock_contention.c", "lock_contention", "add_under_lock"),
    Planted("atomic_counter.c", "atomic_contention", "count_together"),
    Planted("thread_imbalance.c", "thread_imbalance", "solve_rows"),
    Planted("loop_imbalance.c", "thread_imbalance", "relax", build_flags=("-fopenmp",)),
    Planted("serial_section.c", "serial_section", "update_boundary", build_flags=("-fopenmp",)),
    Planted("one_at_a_time.cpp", "serial_section", "main", "g++", ("-pthread",)),
    Planted("oversubscription.c", "oversubscription", "spin_barrier"),
    Planted("straggler.c", "straggler", "push_particles", "mpicc.mpich", launcher=TWO_RANKS),
    Planted("late_sender.c", "straggler", "checksum", "mpicc.mpich", launcher=TWO_RANKS),
    Planted("list_search.py", "cpu_hot_spot", "count_known"),
    Planted("gil.py", "gil_contention", "count_steps"),
]
ON_OPENCL = [
    Planted("opencl/starved.c", "gpu_starved", "make_table", build_flags=OPENCL),
    Planted("opencl/needless_sync.c", "needless_sync", "main", build_flags=OPENCL),
    Planted("opencl/repeated_copies.c", "repeated_copies", "main", build_flags=OPENCL),
    # At the usual rate, `explain` asks for this one.
    Planted("opencl/tiny_copies.c", "tiny_copies", "upload_rows", build_flags=OPENCL, rate_hz=250),
]
ON_CUDA = [
    cuda("starved.cu", "gpu_starved", "make_table"),
    cuda("launch_bound.cu", "launch_bound", "take_steps"),
    cuda("needless_sync.cu", "needless_sync", "main"),
    cuda("pageable_copies.cu", "pageable_copies", "main"),
    cuda("tiny_copies.cu", "tiny_copies", "upload_rows"),
    cuda("repeated_copies.cu", "repeated_copies", "main"),
    cuda("no_overlap.cu", "no_overlap", "main"),
    cuda("low_occupancy.cu", "low_occupancy", "main"),
    cuda("memory_bound.cu", "memory_bound", "main", ("--gpu-counters", "overview")),
    cuda("hot_kernel.cu", "gpu_hot_spot", "add_each"),
    cuda("data_loader.py", "data_loader", "train"),
]
