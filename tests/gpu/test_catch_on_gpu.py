"""`wavelens catch` on an NVIDIA GPU, held against cuda-gdb and against the program alone."""

import os
import signal
import sys
import time

import pytest

from support.cuda_dump import cuda_gdb_sees, line_after_pc
from support.faults import Hung, catch, faults_in, line_with
from support.nvidia import build_cuda, needs, needs_gpu
from support.product import ROOT, WAVELENS, run

pytestmark = [needs_gpu, pytest.mark.alone]  # a fault can take other processes' contexts with it
SOURCE, TORCH = ROOT / "tests/gpu/faults.cu", ROOT / "tests/gpu/torch_bad_index.py"
KERNELS = {"assert": "failing_assert", "trap": "trapping", "misaligned": "misaligned", "unmapped": "unmapped"}


@pytest.fixture(scope="module")
def program():
    return build_cuda(SOURCE, "-lineinfo")


def expect_launch(fault, kernel):
    [launch] = [entry for entry in fault.of_kind("launch") if entry["name"] == kernel]
    assert "launch_faulty" in launch.functions
    return launch


def expect_as_in_cuda_gdb(recording, wave, way, kernel):
    line = line_with(SOURCE, f"// {way}: here")
    assert (wave.functions[-1], wave["line"], wave["block"], wave["thread"]) == (
        kernel,
        line,
        "2,0,0",
        "37,0,0",
    )
    [dump] = (recording / "dumps").glob("*.nvcudmp")
    # After an assert or a trap, cuda-gdb shows the instruction that would have come next.
    shown = line_after_pc(wave["disassembly"]) if way in ("assert", "trap") else line
    assert cuda_gdb_sees(dump) == (kernel, shown, "2,0,0", "37,0,0")


@pytest.mark.parametrize("flags", [(), ("--precise",)])
@pytest.mark.parametrize("way", [*KERNELS, "null"])
def test_the_program_fails_as_alone_and_the_launch_is_named(tmp_path, program, way, flags):
    alone = run(program, way)
    assert alone.returncode == 7
    recording = catch(tmp_path, program, way, flags=flags, status=7)
    assert recording.result.stdout == alone.stdout
    [fault] = faults_in(recording.path)
    assert fault["kind"] == "gpu_fault"
    assert expect_launch(fault, KERNELS.get(way, "storing_last"))["is_culprit"] or not flags


@pytest.mark.parametrize("way", KERNELS)
def test_a_dump_gives_the_kernel_line_and_thread(tmp_path, program, way):
    recording = catch(tmp_path, program, way, flags=["--gpu-dump"], status=7)
    assert recording.result.stdout == run(program, way).stdout
    [fault] = faults_in(recording.path)
    assert expect_launch(fault, KERNELS[way])["is_culprit"]
    if way == "unmapped":  # its wave has ended by the time that the fault is raised
        assert fault.entries[0]["line"] == line_with(SOURCE, "// unmapped: here")
    else:
        expect_as_in_cuda_gdb(recording.path, fault.entries[0], way, KERNELS[way])


@pytest.mark.parametrize(("flags", "how"), [((), "copy"), ((), "event"), ((), "poll"), (("--precise",), "")])
def test_with_a_dump_each_kind_of_wait_gets_the_error(tmp_path, program, flags, how):
    recording = catch(tmp_path, program, "misaligned", how, flags=["--gpu-dump", *flags], status=7)
    assert recording.result.stdout == "cudaErrorMisalignedAddress\n"
    assert faults_in(recording.path)[0].entries[0]["thread"] == "37,0,0"


def snapshot_of_spinning(path, flags, *command):
    with Hung(WAVELENS, "catch", "-o", path, *flags, "--", *command) as hung:
        assert hung.process.stdout.readline() == b"spinning\n"
        time.sleep(1)  # nothing tells when a kernel has begun
        os.kill(hung.process.pid, signal.SIGQUIT)
        hung.await_snapshot()
        assert hung.finish() == 0
    [fault] = faults_in(path)
    return fault


@pytest.mark.parametrize("flags", [(), ("--gpu-dump",)])
def test_a_wait_for_one_threads_default_stream_does_not_end_anothers(tmp_path, flags):
    program = build_cuda(ROOT / "tests/gpu/default_streams.cu", "--default-stream=per-thread")
    fault = snapshot_of_spinning(tmp_path / "run", flags, program)
    assert [launch["name"] for launch in fault.of_kind("launch")] == ["spinning"]


@pytest.mark.parametrize("flags", [(), ("--gpu-dump=hangs",)])
def test_a_spinning_kernel_is_seen_and_goes_on(tmp_path, program, flags):
    fault = snapshot_of_spinning(tmp_path / "run", flags, program, "spin")
    expect_launch(fault, "spinning")
    if flags:
        expect_as_in_cuda_gdb(tmp_path / "run", fault.of_kind("wave")[0], "spin", "spinning")


@needs("torch")
@pytest.mark.parametrize("flags", [(), ("--precise",), ("--gpu-dump",)])
def test_a_pytorch_index_out_of_range_names_the_python_line(tmp_path, flags):
    recording = catch(tmp_path, sys.executable, TORCH, flags=flags, status=1)
    assert "device-side assert triggered" in recording.result.stderr
    fault = faults_in(recording.path)[0]
    [launch] = [entry for entry in fault.of_kind("launch") if "look_up" in entry.functions]
    assert launch.line_in("look_up") == line_with(TORCH, "# the bad index")
    assert launch["is_culprit"] or not flags


@pytest.mark.parametrize("flags", [(), ("--precise",), ("--gpu-dump",)])
def test_a_healthy_run_has_no_fault(tmp_path, program, flags):
    assert faults_in(catch(tmp_path, program, "none", flags=flags).path) == []
