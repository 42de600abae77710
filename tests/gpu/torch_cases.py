"""PyTorch programs for test_frameworks.py. The argument names one."""

import subprocess
import sys
import time
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples"))
from train import train  # noqa: E402


def own_profiler():
    """Prints how many kernels torch.profiler sees in the example."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        train()
    names = [event.name for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    print(sum(not name.startswith(("Memcpy", "Memset")) for name in names))


def add_ones():
    values = torch.zeros(8).cuda()
    for _ in range(25):
        values += 1
    assert values[0].item() == 25


def workers():
    for method in ("fork", "spawn"):
        worker = torch.multiprocessing.get_context(method).Process(target=add_ones)
        worker.start()
        worker.join()
        assert worker.exitcode == 0


def in_window():
    add_ones()


def controlled():
    """The further arguments are the start of a command that takes start and stop."""
    add_ones()
    time.sleep(0.5)  # long enough for tracing to be turned off
    subprocess.run([*sys.argv[2:], "start"], check=True)
    in_window()
    subprocess.run([*sys.argv[2:], "stop"], check=True)
    add_ones()


def on_request():
    for line in sys.stdin:
        add_ones()
        print(line, end="", flush=True)


def annotated():
    model = torch.nn.Linear(64, 64).cuda()
    inputs = torch.randn(8, 64).cuda()
    for _ in range(5):
        with torch.cuda.nvtx.range("forward"):
            loss = model(inputs).sum()
        with torch.cuda.nvtx.range("backward"):
            loss.backward()
    torch.cuda.synchronize()


def graphed():
    values = torch.zeros(8).cuda()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values.add_(1)
        values.sin_()
    for _ in range(25):
        graph.replay()
    torch.cuda.synchronize()


def all_reduce():
    store = torch.distributed.FileStore(sys.argv[2], 1)
    torch.distributed.init_process_group("nccl", store=store, rank=0, world_size=1)
    values = torch.zeros(1000).cuda()
    for _ in range(3):
        torch.distributed.all_reduce(values)
    torch.distributed.broadcast(values[:10], 0)
    torch.cuda.synchronize()
    torch.distributed.destroy_process_group()


def work_then_own_profiler():
    add_ones()
    own_profiler()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
