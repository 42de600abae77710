"""PyTorch programs for test_cuda.py. The argument names one."""

import subprocess
import sys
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
    subprocess.run([*sys.argv[2:], "start"], check=True)
    in_window()
    subprocess.run([*sys.argv[2:], "stop"], check=True)
    add_ones()


def on_request():
    for line in sys.stdin:
        add_ones()
        print(line, end="", flush=True)


def work_then_own_profiler():
    add_ones()
    own_profiler()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
