"""These need an NVIDIA GPU. Set WAVELENS to test the command from an unpacked tarball."""

import importlib.util
import os
import shutil
import signal
import sys

import pytest

from support.attaching import ask, attached, running
from support.product import ROOT, WAVELENS, cpu_under, record, run, wavelens
from support.programs import build

pytestmark = pytest.mark.skipif(
    shutil.which("nvidia-smi") is None or run("nvidia-smi", "-L").returncode != 0, reason="no NVIDIA GPU"
)
needs_torch = pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="PyTorch is not installed")

NVCC_FLAGS = ("-O2", "-g", "-arch=native")
TORCH_CASES = ROOT / "tests/gpu/torch_cases.py"


@pytest.fixture(scope="module")
def launches():
    return build("tests/gpu/launches.cu", defaults=NVCC_FLAGS)


@pytest.fixture(scope="module")
def own_profilers_count():
    return int(run(sys.executable, TORCH_CASES, "own_profiler").stdout)


def count(recording, category, under=None):
    condition = f"and stack in (select stack from frames where function like '{under}%')" if under else ""
    return recording.value(f"select count(*) from spans where category = '{category}' {condition}")


def assert_all_work_is_attributed(recording):
    work = "from spans where category in ('kernel', 'copy', 'memset')"
    roots = recording.query(
        f"select distinct function, module from frames where depth = 0 and stack in (select stack {work})"
    )
    assert all(root["function"] == "_start" or root["module"] == "libc.so.6" for root in roots)
    assert "incomplete stack" not in recording.losses()
    assert recording.value(f"select count(*) {work} and stack is null") == 0
    assert recording.value(f"select count(*) {work}") == recording.value(
        f"select count(*) from links where to_span in (select id {work})"
    )
    earliest = (
        "select min(b.ts - a.ts) from links join spans a on a.id = from_span join spans b on b.id = to_span "
        "where a.category = 'gpu_api'"
    )
    assert recording.value(earliest) >= 0
    assert recording.query("select reason from losses where source in ('cuda', 'ring')") == []


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_the_example_has_every_launch_and_copy_under_its_caller(tmp_path, runtime):
    recording = record(tmp_path, build("examples/saxpy.cu", "-cudart", runtime, defaults=NVCC_FLAGS))
    assert recording.result.stdout == "no error: y[0] = 1001\n"
    assert count(recording, "kernel") == count(recording, "kernel", under="accumulate") == 500
    assert count(recording, "copy", under="upload") == 2
    copies = recording.query(
        "select name, sum(bytes) b from spans where category = 'copy' group by 1 order by 1"
    )
    assert copies == [{"name": "device to host", "b": 1 << 24}, {"name": "host to device", "b": 2 << 24}]
    assert_all_work_is_attributed(recording)
    assert (
        "saxpy(float, float const*, float*)" in wavelens("report", recording.path, "--view", "kernels").stdout
    )


def test_threads_streams_and_graphs(tmp_path, launches):
    recording = record(tmp_path, launches, "mixed")
    assert count(recording, "kernel") == 100 + 200 + 30 + 1
    assert count(recording, "kernel", under="on_worker") == 200
    assert count(recording, "kernel", under="replay_graph") == 30
    assert recording.value("select max(value) from span_values where name = 'block_x'") == 64
    assert recording.value("select max(dur) from spans where category = 'kernel'") == pytest.approx(
        20e6, rel=0.01
    )
    assert_all_work_is_attributed(recording)


def test_a_million_launches_are_all_counted(tmp_path, launches):
    recording = record(tmp_path, launches, "flood")
    assert count(recording, "kernel", under="launch_empty") == 1_000_100
    assert_all_work_is_attributed(recording)


@pytest.mark.parametrize(("ending", "status"), [("_exit", 0), ("exec", 0), ("kill", -signal.SIGKILL)])
def test_an_abrupt_end_loses_no_kernel(tmp_path, launches, ending, status):
    assert count(record(tmp_path, launches, ending, status=status), "kernel", under="launch_empty") == 100


def test_a_missing_cupti_costs_only_the_gpu_part(tmp_path, launches):
    recording = record(
        tmp_path, launches, "mixed", env={**os.environ, "WAVELENS_CUPTI": str(tmp_path / "none.so")}
    )
    assert "no CUPTI library was found" in recording.losses()
    assert count(recording, "kernel") == 0
    assert recording.value("select count(*) from samples") > 0


@needs_torch
def test_pytorch_has_as_many_kernels_as_its_own_profiler_sees(tmp_path, own_profilers_count):
    script = ROOT / "examples/train.py"
    recording = record(tmp_path, sys.executable, script)
    assert recording.result.stdout == run(sys.executable, script).stdout
    assert count(recording, "kernel") == own_profilers_count
    assert count(recording, "kernel", under="torch::autograd::Engine::") > 100
    assert_all_work_is_attributed(recording)


@needs_torch
@pytest.mark.parametrize("flags", [(), ("--heap", "--io", "--locks")], ids=["plain", "everything"])
def test_launch_paths_have_python_frames(tmp_path, flags):
    script = ROOT / "examples/train.py"
    recording = record(tmp_path, sys.executable, script, flags=flags)
    source = script.read_text().split("\n")
    rows = recording.query(
        "select distinct line from spans join frames using (stack) "
        "where category = 'kernel' and function = 'train' and kind = 'python'"
    )
    lines = {source[row["line"] - 1].strip() for row in rows}
    assert "optimizer.step()" in lines and any(line.startswith("loss = ") for line in lines)
    assert count(recording, "kernel", under="LayerNorm.forward") == 50
    own_waits = "samples join tracks t on t.id = track where metric = 'wait_time' and t.name = 'wavelens-gpu'"
    assert recording.value(f"select count(*) from {own_waits}") == 0
    assert recording.stacks("gpu_time") and cpu_under(recording.stacks("wait_time"), "Tensor.backward") > 0
    assert_all_work_is_attributed(recording)


@needs_torch
def test_only_the_work_launched_inside_a_window_is_recorded(tmp_path):
    control = WAVELENS, "control", tmp_path / "run0.wl"
    recording = record(tmp_path, sys.executable, TORCH_CASES, "controlled", *control, flags=("--paused",))
    assert count(recording, "kernel") == count(recording, "kernel", under="in_window") == 25
    assert_all_work_is_attributed(recording)


@needs_torch
def test_attaching_gives_python_stacks_and_says_what_the_gpu_needs(tmp_path):
    with running(sys.executable, TORCH_CASES, "on_request") as process:
        ask(process, "warm up")
        with attached(tmp_path, process.pid) as recording:
            for _ in range(50):
                ask(process, "again")
    assert cpu_under(recording.stacks("wait_time"), "on_request") > 0
    assert "GPU work cannot be traced from outside" in recording.losses()


@needs_torch
def test_pytorch_workers_by_fork_and_spawn(tmp_path):
    recording = record(tmp_path, sys.executable, TORCH_CASES, "workers")
    by_process = recording.query("select count(*) n from spans where category = 'kernel' group by pid")
    assert by_process == [{"n": 25}, {"n": 25}]
    assert_all_work_is_attributed(recording)


@needs_torch
def test_a_program_that_uses_its_own_profiler_is_unharmed(tmp_path, own_profilers_count):
    recording = record(tmp_path, sys.executable, TORCH_CASES, "work_then_own_profiler")
    assert int(recording.result.stdout) == own_profilers_count
    assert "a profiler of its own" in recording.result.stderr
    assert count(recording, "kernel") == 25
