"""`wavelens catch` on ROCm, with doubles for rocprofiler-sdk, ROCdbgapi and HSA's events."""

import os
import signal

import pytest

from e2e.rocm.abi import configured, disagreements
from e2e.rocm.double import player
from e2e.rocm.scripts import GPU, allocate, call, free, launch, symbol
from support.code import NESTS, amd_code_object
from support.faults import NO_CORE, Hung, catch, faults_in, faults_text
from support.product import ROOT, WAVELENS, run
from support.programs import build

LOADED_AT, BLOCK = 0x7F0000000000, 0x7E0000000000
MEMORY_VIOLATION, DEBUG_TRAP = 0x2000, 0x400
HEALTHY = launch(2)
SUSPECT = call("hipModuleLaunchKernel", does=launch(1, late=1)[1:-1])


def real_headers():
    folder = os.environ.get("TEST_ROCM_INCLUDE") or configured("WAVELENS_ROCM_INCLUDE_DIR")
    return folder if folder and os.path.exists(f"{folder}/amd-dbgapi/amd-dbgapi.h") else None


class Gpu:
    def __init__(self, directory):
        real = ("-DWAVELENS_HAS_ROCM", "-isystem", real_headers()) if real_headers() else ()
        flags = "-std=c++20", "-shared", "-fPIC", f"-I{ROOT}/src", *real
        double = build(
            "tests/e2e/faults/dbgapi_double.cpp", "-Wl,-soname,librocm-dbgapi.so.0", defaults=flags
        )
        (directory / "librocm-dbgapi.so.0").symlink_to(double)
        self.directory, self.double = directory, double
        self.code = amd_code_object("gfx942", "-O3", "-gline-tables-only")
        symbols = (line.split() for line in run("nm", self.code).stdout.splitlines())
        self.entry = LOADED_AT + next(int(words[0], 16) for words in symbols if words[-1] == "multiply")

    def prepare(self, script, **variables):
        """Returns the command, and its environment."""
        loading = [("code", 7, GPU, self.code, 0, LOADED_AT), *symbol(1, "multiply"), *symbol(2, "siblings")]
        usual = dict(
            WAVE_COUNT=100, WAVE_PC=self.entry, KERNEL_ENTRY=self.entry, FAULT_FILE=self.directory / "fault"
        )
        variables = {
            key: str(value) for key, value in (usual | variables | {"LD_PRELOAD": self.double}).items()
        }
        return player(self.directory)(loading + script, variables=variables, via=NO_CORE, only_prepares=True)

    def catch(self, script, flags=(), status=-signal.SIGABRT, **variables):
        command, environment = self.prepare(script, **variables)
        return catch(self.directory, *command, flags=flags, status=status, env=environment, timeout=30)


@pytest.fixture
def gpu(tmp_path):
    return Gpu(tmp_path)


@pytest.mark.parametrize("is_freed", [False, True])
def test_a_memory_fault_names_the_launch_and_the_nearest_allocation(gpu, is_freed):
    memory = call("hipMalloc", does=allocate(GPU, 4096, BLOCK)) + call("hipFree", does=free(BLOCK)) * is_freed
    memory += call("hipMalloc", does=allocate(GPU, 4096, BLOCK + (1 << 20)))
    address = BLOCK + (8 if is_freed else 4096 + 16)
    recording = gpu.catch(memory + HEALTHY + SUSPECT + [("memory_fault",)], FAULT_ADDRESS=address)
    fault, abort = faults_in(recording.path)
    assert (fault["address"], abort["signal"]) == (hex(address), signal.SIGABRT)
    assert fault.entries[0]["name"] == "multiply" and "compute" in fault.entries[0].functions
    [block] = fault.of_kind("allocation")
    assert ("8 bytes into" if is_freed else "16 bytes past the end of") in block["title"]
    assert "compute" in block.functions
    assert ["compute" in entry.functions for entry in fault.of_kind("free")] == [True] * is_freed


def test_waves_come_through_the_debugger_and_the_fault_is_handed_on(gpu):
    script = HEALTHY + SUSPECT + [("touch", gpu.directory / "fault"), ("await", "/never")]
    recording = gpu.catch(
        script, ["--gpu-dump", "--precise"], STOP_REASON=MEMORY_VIOLATION, FAULT_ADDRESS=BLOCK
    )
    assert "precise memory" in recording.result.stdout
    fault = faults_in(recording.path)[0]
    waves, launched = fault.entries
    assert (fault["reason"], fault["address"]) == ("illegal memory access (MEMORY_VIOLATION)", hex(BLOCK))
    assert (waves["count"], waves["function"], waves["block"], waves["thread"]) == (
        100,
        "multiply",
        "2,0,0",
        "5,4,0",
    )
    assert (
        waves["file"].endswith(os.path.basename(NESTS))
        and waves["line"]
        and "=> +0x0000  s_" in waves["disassembly"]
    )
    assert (launched["name"], launched["is_culprit"]) == ("multiply", 1)
    text = faults_text(recording.path, "--wave", "1")
    assert all(
        part in text
        for part in ("[63] 11111111", "s0: 22222222", "exec: 3333333333333333", "0x0020: 5a5a5a5a")
    )


def test_a_hang_has_the_running_waves_which_then_go_on(gpu):
    ready, done = gpu.directory / "ready", gpu.directory / "done"
    command, environment = gpu.prepare([*SUSPECT, ("touch", ready), ("await", done)])
    with Hung(
        WAVELENS, "catch", "-o", gpu.directory / "run", "--gpu-dump=hangs", "--", *command, env=environment
    ) as hung:
        hung.await_condition(ready.exists)
        os.kill(hung.process.pid, signal.SIGQUIT)
        hung.await_condition(lambda: "100 waves" in faults_text(gpu.directory / "run"))
        done.touch()
        assert hung.finish() == 0
    [fault] = faults_in(gpu.directory / "run")
    assert [(entry["kind"], entry["name"]) for entry in fault.entries[:2]] == [
        ("wave", "running"),
        ("launch", "multiply"),
    ]


def test_a_debug_trap_is_no_fault(gpu):
    recording = gpu.catch(
        [*HEALTHY, ("touch", gpu.directory / "fault")], ["--gpu-dump"], 0, STOP_REASON=DEBUG_TRAP
    )
    assert faults_in(recording.path) == []


def test_an_old_debugger_is_a_loss(gpu):
    assert "no ROCdbgapi of 0.76" in gpu.catch(HEALTHY, ["--gpu-dump"], 0, RELEASES_BACK=7).losses()


def test_our_declarations_agree_with_the_real_headers(tmp_path):
    if real_headers() is None:
        pytest.skip("no amd-dbgapi.h: set TEST_ROCM_INCLUDE to ROCm's include folder")
    headers = ["amd-dbgapi/amd-dbgapi.h", "hsa/hsa_ext_amd.h"]
    assert disagreements(ROOT / "src/probes/rocm/fault_abi.h", headers, real_headers(), tmp_path) == ""
