"""A CUDA core dump, with its table of sections before or after them."""

from support.cuda_dump import ASSERT, MISALIGNED, Dump, Warp, empty_cubin

KERNELS = ["scale", "_Z4gemmPf"]


def write(directory, rng):
    warps = [
        Warp(rng.choice(KERNELS), 16 * rng.randrange(8), block, 0, exception, (1,), 0, exception == ASSERT, 3)
        for block in range(rng.randint(1, 6))
        for exception in [rng.choice([0, ASSERT, MISALIGNED])]
    ]
    dump = Dump(empty_cubin(KERNELS), warps, rng.random() < 0.5)
    (directory / "core_1_host_2.nvcudmp").write_bytes(dump.bytes(rng.random() < 0.5))
    sites = "from spans where category = 'fault_site'"
    in_gemm = "select stack from frames where function = 'gemm(float*)'"
    return {
        f"select count(*) {sites}": len(warps),
        f"select count(*) {sites} and name = 'failed assert'": sum(
            warp.exception == ASSERT for warp in warps
        ),
        f"select count(*) {sites} and stack in ({in_gemm})": sum(warp.kernel == KERNELS[1] for warp in warps),
    }
