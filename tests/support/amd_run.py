"""One made-up run on AMD GPUs, and what wavelens must make of it in any format."""

import math
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support.product import Recording

START = 1_550_151_853_029_637
GPU_NODES = (2, 3)  # nodes 0 and 1 are CPUs
MODEL = "AMD Instinct MI300X"
KERNELS = ("scale(float*, int)", 'say<"a;b">(int)', "-negate", "ncclDevKernel_Generic(ncclDevKernelArgs)")
STALL = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_WAITCNT"
Row = dict[str, Any]


@dataclass
class Call:
    domain: str
    name: str
    start: int
    end: int
    correlation: int


@dataclass
class Kernel:
    name: str
    dispatch: int
    correlation: int
    start: int
    end: int
    node: int = GPU_NODES[0]
    queue: int = 1
    work_items: tuple[int, int, int] = (1000, 6, 1)
    block: tuple[int, int, int] = (64, 2, 1)
    counters: dict[str, float] = field(default_factory=dict)


@dataclass
class Copy:
    start: int
    end: int
    correlation: int
    size: int


@dataclass
class Memory:
    is_free: bool
    time: int
    correlation: int
    address: int
    size: int


@dataclass
class PcSample:
    time: int
    dispatch: int
    line: int
    was_issued: bool


@dataclass
class Run:
    pid: int = 4242
    calls: list[Call] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)
    memory: list[Memory] = field(default_factory=list)
    samples: list[PcSample] = field(default_factory=list)

    def call(self, name: str, length: int, domain: str = "HIP_RUNTIME_API") -> Call:
        start = self.calls[-1].end + 50 if self.calls else START
        self.calls.append(Call(domain, name, start, start + length, len(self.calls) + 1))
        return self.calls[-1]


def random_run(rng: random.Random, pid: int = 4242) -> Run:
    """Inside the region "step": an allocation, a copy, kernels, a wait, a free and a mark."""
    run = Run(pid)
    size = rng.randrange(1, 1 << 30)
    call = run.call("hipMalloc", 900)
    run.memory.append(Memory(False, call.start + 1, call.correlation, 0x7F00_0000_1000, size))
    call = run.call("hipMemcpy", 4000)
    run.copies.append(Copy(call.start + 10, call.start + rng.randrange(11, 4000), call.correlation, size))
    for dispatch in range(1, rng.randrange(3, 7)):
        call = run.call("hipLaunchKernel", rng.randrange(1000, 2000))
        end = call.end + rng.randrange(1, 1000)
        kernel = Kernel(rng.choice(KERNELS), dispatch, call.correlation, call.end, end, rng.choice(GPU_NODES))
        kernel.work_items = (rng.randrange(1, 1 << 20), 6, 1)
        kernel.counters = {"SQ_WAVES": rng.randrange(1 << 40), "VALUBusy": rng.randrange(1, 1600, 2) / 16}
        run.kernels.append(kernel)
        run.samples.append(PcSample(end, dispatch, rng.randrange(1, 4), dispatch % 2 == 0))
    run.call("hipDeviceSynchronize", 3000)
    call = run.call("hipFree", 700)
    run.memory.append(Memory(True, call.start + 1, call.correlation, 0x7F00_0000_1000, 0))
    call = run.call("done", 0, "MARKER_CORE_API")
    run.calls.append(Call("MARKER_CORE_API", "step", START - 10, call.end + 10, len(run.calls) + 1))
    return run


def expectations(run: Run) -> dict[str, int]:
    """What any format must give for a random run, by the query that asks for it."""
    kernels = run.kernels
    values = "select sum(value) from span_values where name ="
    on_path = "stack in (select stack from frames where depth = {} and function = '{}')".format
    return {
        "select count(*) from spans where category = 'kernel'": len(kernels),
        "select sum(dur) from spans where category = 'kernel'": sum(k.end - k.start for k in kernels),
        f"select count(*) from spans where category = 'kernel' and {on_path(0, 'step')} "
        f"and {on_path(1, 'hipLaunchKernel')}": len(kernels),
        f"select count(*) from spans where name = '{kernels[0].name}'": sum(
            k.name == kernels[0].name for k in kernels
        ),
        "select sum(device) from spans join tracks on track = tracks.id where category = 'kernel'": sum(
            GPU_NODES.index(k.node) for k in kernels
        ),
        f"select count(*) from tracks where name = 'GPU 0 ({MODEL})'": 1,
        f"{values} 'grid_x'": sum(math.ceil(k.work_items[0] / k.block[0]) for k in kernels),
        f"{values} 'grid_y'": 3 * len(kernels),
        f"{values} 'registers'": 16 * len(kernels),
        f"{values} 'shared_bytes'": 2048 * len(kernels),
        f"{values} 'synchronizes'": 1,
        f"{values} 'SQ_WAVES'": sum(int(k.counters["SQ_WAVES"]) for k in kernels),
        "select cast(16 * sum(value) as int) from span_values where name = 'VALUBusy'": sum(
            int(16 * k.counters["VALUBusy"]) for k in kernels
        ),
        "select count(*) from span_values where name = 'communication'": sum(
            "nccl" in k.name for k in kernels
        ),
        f"select dur from spans where name = 'host to device' and {on_path(1, 'hipMemcpy')}": (
            run.copies[0].end - run.copies[0].start
        ),
        "select bytes from spans where category = 'gpu_free' and name = 'device'": run.memory[0].size,
        "select cast(max(value) as int) from counters where name = 'gpu_allocated_bytes'": run.memory[0].size,
        "select count(*) from spans where category = 'gpu_api'": len(run.calls) - 2,
        "select count(*) from spans where category = 'mark' and name = 'done'": 1,
        "select sum(value) from samples where metric = 'wall_time'": run.calls[-1].end - run.calls[-1].start,
        "select max(pid) from spans": run.pid,
        "select count(*) from losses": 0,
    }


def sample_expectations(run: Run) -> dict[str, int]:
    counted = "select sum(value) from instructions where metric ="
    return {
        "select sum(value) from samples where metric = 'gpu_samples' and ts is not null": len(run.samples),
        "select sum(value * line) from instructions where metric = 'samples' and file = 'k.hip'": sum(
            sample.line for sample in run.samples
        ),
        f"{counted} 'issued'": sum(sample.was_issued for sample in run.samples),
        f"{counted} 'stalled_memory'": sum(not sample.was_issued for sample in run.samples),
        f"{counted} 'samples' and function = '{run.kernels[0].name}'": sum(
            kernel.name == run.kernels[0].name for kernel in run.kernels
        ),
    }


def answers(path: Path, queries: dict[str, int]) -> dict[str, Any]:
    """Asks them all at once."""
    [row] = Recording(path).query("select " + ", ".join(f"({sql}) as q{i}" for i, sql in enumerate(queries)))
    return dict(zip(queries, row.values(), strict=True))
