"""Runs the workload that the first argument names, after warming it up.

With a second argument it does so under torch.profiler, and prints each kernel's count and nanoseconds.
Otherwise it does so in an NVTX range.
"""

import json
import os
import sys

import torch


def pytorch():
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(1024, 8, 4096, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 2, enable_nested_tensor=False).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    inputs = torch.randn(8, 256, 1024).cuda()

    def step():
        loss = model(inputs).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return step


def triton():
    from triton_kernel import double

    values = torch.ones(1 << 26).cuda()

    def step():
        double[(values.numel() // 1024,)](values, 1024)

    return step


def jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"  # so that both runs choose the same kernels
    import jax

    values = jax.numpy.ones((4096, 4096))
    compiled = jax.jit(lambda x: jax.nn.softmax(jax.numpy.tanh(x @ x)))

    def step():
        compiled(values).block_until_ready()

    return step


def repeat(step, count):
    for _ in range(count):
        step()
    torch.cuda.synchronize()


def main():
    step = globals()[sys.argv[1]]()
    repeat(step, 5)
    if len(sys.argv) == 2:
        with torch.cuda.nvtx.range("compared"):
            return repeat(step, 20)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        repeat(step, 20)
    kernels = {}
    for event in profile.events():
        if event.device_type == torch.autograd.DeviceType.CUDA and not event.name.startswith(
            ("Memcpy", "Memset")
        ):
            count, time = kernels.get(event.name, (0, 0))
            kernels[event.name] = (count + 1, time + 1000 * event.device_time)
    print(json.dumps(kernels))


if __name__ == "__main__":
    main()
