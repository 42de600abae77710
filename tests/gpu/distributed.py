"""Jobs for torchrun. The first argument names one, and the second the rank that is at fault."""

import os
import sys
import time

import torch
import torch.distributed as dist

STEPS = 12
RANK = int(os.environ["RANK"])
IS_AT_FAULT = int(sys.argv[2]) == RANK


def load_batch():
    end = time.monotonic() + 0.4
    while time.monotonic() < end:
        pass


def train():
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(256, 256).cuda())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(STEPS):
        if IS_AT_FAULT:
            load_batch()
        model(torch.ones(8, 256).cuda()).sum().backward()
        optimizer.step()
        torch.cuda.synchronize()
    dist.destroy_process_group()


def mixed():
    """Collectives 0 to 3 are plain, grouped twice and captured. Collective 4 follows a message."""
    values, others = torch.ones(100).cuda(), torch.ones(200).cuda()
    dist.all_reduce(values)
    with dist._coalescing_manager():
        dist.all_reduce(values)
        dist.all_reduce(others)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        dist.all_reduce(values)
    for _ in range(3):
        graph.replay()
    torch.cuda.synchronize()
    for request in dist.batch_isend_irecv([dist.P2POp(dist.irecv if RANK else dist.isend, values, 1 - RANK)]):
        request.wait()
    dist.all_reduce(values)
    print(int(values[0].item()), flush=True)
    os._exit(0)


def read_forever():
    time.sleep(3)
    os._exit(0)


def agree(values):
    dist.all_reduce(values)


def hang():
    values = torch.ones(100).cuda()
    for _ in range(3):
        dist.all_reduce(values)
    torch.cuda.synchronize()
    if IS_AT_FAULT:
        read_forever()
    agree(values)
    time.sleep(2)
    os._exit(0)


# NCCL refuses two ranks on one device unless it takes them to be on different machines.
os.environ.update(NCCL_HOSTID=f"rank{RANK}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
dist.init_process_group("nccl")
globals()[sys.argv[1]]()
