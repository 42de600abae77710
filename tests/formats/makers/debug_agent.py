"""A log of the ROCr debug agent, with the headers of old and new releases."""

SCALE = "scale<float>(float*, int)"


def wave(number, line=20, reason="MEMORY_VIOLATION", kernel=None, function=SCALE):
    pc = 0x7F0000001000 + 8 * line
    entry = f" (kernel_code_entry=0x7f0000001000 <{kernel}>, kernargs=0x7f1000000000)" if kernel else ""
    return f"""
--------------------------------------------------------
wave_{number}: pc={pc:#x}{entry} ({f"stopped, reason: {reason}" if reason else "running"})

system registers:
            m0: 00000000        status: 00012461
          exec: 00000000000000f0           vcc: 0000000000000000

scalar registers:
            s0: {number:08x}            s1: 00007fd5

vector registers:
            v0: [0] 00000000 [1] 00000001 [2] 00000002 [3] 00000003

Local memory content:
    0x0000: 22222222 11111111 22222222 11111111

Disassembly for function {function}:
    code object: file:///opt/app/solver#offset=14309&size=31336
    loaded at: [0x7f0000000000-0x7f0000002070]

/src/solver.hip:
{line}        out[i] = 2 * in[i];
    {pc - 8:#x} <+{8 * line - 8}>:    global_store_dword v[0:1], v2, off
 => {pc:#x} <+{8 * line}>:    s_endpgm

End of disassembly.
"""


def write(directory, rng):
    kernel = rng.choice([None, SCALE, "outer()"])
    waves = [(rng.choice([20, 30]), rng.choice(["", "ASSERT_TRAP"])) for _ in range(rng.randint(1, 6))]
    text = "step 1\n" + "".join(wave(n, line, reason, kernel) for n, (line, reason) in enumerate(waves, 1))
    prefix = rng.choice(["", "[1,3]<stderr>:"])
    (directory / "job.err").write_text("".join(prefix + line for line in text.splitlines(keepends=True)))
    sites = "from spans where category = 'fault_site'"
    return {
        f"select count(*) {sites}": len(waves),
        f"select count(*) {sites} and name = 'running'": sum(not reason for _, reason in waves),
        f"select count(*) {sites} and stack in (select stack from frames where line = 30)": sum(
            line == 30 for line, _ in waves
        ),
    }
