"""PyTorch, Triton and JAX on an NVIDIA GPU."""

import json
import sys

import pytest

from support.attaching import ask, attached, running
from support.gpu_runtimes import rows
from support.nvidia import WORK, assert_all_work_is_attributed, below, count, needs, needs_gpu
from support.product import ROOT, WAVELENS, cpu_under, record, run, wavelens

pytestmark = [needs_gpu, needs("torch")]

CASES = ROOT / "tests/gpu/torch_cases.py"
COMPARED = ROOT / "tests/gpu/compared.py"
EXAMPLE = ROOT / "examples/train.py"


@pytest.fixture(scope="module")
def own_profilers_count():
    return int(run(sys.executable, CASES, "own_profiler").stdout)


def kernels_by_line(recording, script, function, condition="1"):
    """The number of kernels under each line of a Python function, by the line's text."""
    source = script.read_text().split("\n")
    found = recording.query(
        "select line, count(*) n from spans join frames using (stack) where category = 'kernel' "
        f"and function = '{function}' and kind = 'python' and {condition} group by 1"
    )
    return {source[row["line"] - 1].strip(): row["n"] for row in found}


@pytest.mark.alone
@pytest.mark.parametrize(
    "name",
    ["pytorch", pytest.param("triton", marks=needs("triton")), pytest.param("jax", marks=needs("jax"))],
)
def test_counts_and_times_are_those_of_torch_profiler(tmp_path, name):
    result = run(sys.executable, COMPARED, name, "profiled")
    assert result.returncode == 0, result.stderr
    theirs = json.loads(result.stdout).values()
    recording = record(tmp_path, sys.executable, COMPARED, name)
    [window] = recording.query("select ts, dur from spans where category = 'region' and name = 'compared'")
    inside = (
        f"spans where category = 'kernel' and ts between {window['ts']} and {window['ts'] + window['dur']}"
    )
    ours = recording.query(f"select count(*) n, sum(dur) time from {inside} group by name")
    our_time, their_time = sum(row["time"] for row in ours), sum(time for _, time in theirs)
    print(f"{name}: {sum(row['n'] for row in ours)} kernels, in {our_time / their_time:.4f} of the time")
    assert sorted(row["n"] for row in ours) == sorted(number for number, _ in theirs) != []
    assert our_time == pytest.approx(their_time, rel=0.03)
    assert recording.value(f"select count(*) from {inside} and not {below(f'{name}.<locals>.step')}") == 0
    assert_all_work_is_attributed(recording)


@pytest.mark.parametrize("flags", [(), ("--heap", "--io", "--locks")], ids=["plain", "everything"])
def test_kernels_sit_under_the_python_line_that_caused_them(tmp_path, flags, own_profilers_count):
    recording = record(tmp_path, sys.executable, EXAMPLE, flags=flags)
    assert recording.result.stdout == run(sys.executable, EXAMPLE).stdout
    lines = kernels_by_line(recording, EXAMPLE, "train")
    assert sum(lines.values()) == count(recording, "kernel") == own_profilers_count
    assert "optimizer.step()" in lines and any(line.startswith("loss = ") for line in lines)
    assert count(recording, "kernel", "LayerNorm.forward") == 50
    on_workers = count(recording, "kernel", "torch::autograd::Engine::thread_main")
    assert on_workers > 100
    assert kernels_by_line(recording, EXAMPLE, "train", below("[on a worker thread]")) == {
        "loss.backward()": on_workers
    }
    own_waits = "samples join tracks t on t.id = track where metric = 'wait_time' and t.name = 'wavelens-gpu'"
    assert recording.value(f"select count(*) from {own_waits}") == 0
    assert cpu_under(recording.stacks("wait_time"), "Tensor.backward") > 0
    assert_all_work_is_attributed(recording)


def test_nvtx_ranges_are_projected_onto_their_work(tmp_path):
    recording = record(tmp_path, sys.executable, CASES, "annotated")
    report = json.loads(wavelens("report", recording.path, "--view", "regions", "--format", "json").stdout)
    regions = {row["name"]: (row["count"], row["gpu_count"], row["gpu_time"]) for row in report["rows"]}
    work = f"select 5, count(*), sum(dur) from {WORK} and {below('Tensor.backward')}"
    assert [regions["backward"]] == rows(recording, work) and regions["backward"][1] > 10
    assert regions["forward"][1] >= 10
    earliest = "select min(p.ts - s.ts) from projections p join spans s on s.id = p.span"
    assert recording.value(earliest) > 0


def test_a_graphs_kernels_sit_under_the_lines_that_captured_them(tmp_path):
    recording = record(tmp_path, sys.executable, CASES, "graphed")
    lines = kernels_by_line(recording, CASES, "graphed", below("[captured by]"))
    assert lines == {"graph.replay()": 50, "values.add_(1)": 25, "values.sin_()": 25}
    assert_all_work_is_attributed(recording)


def test_nccl_collectives_have_their_sizes_and_paths(tmp_path):
    recording = record(tmp_path, sys.executable, CASES, "all_reduce", tmp_path / "store")
    collectives = f"spans where category = 'collective' and {below('all_reduce')}"
    found = recording.query(f"select name, bytes from {collectives} order by ts")
    assert [row["bytes"] for row in found] == [4000, 4000, 4000, 40]
    assert found[0]["name"] == "ncclAllReduce" and found[3]["name"] in ("ncclBcast", "ncclBroadcast")


def test_only_the_work_launched_inside_a_window_is_recorded(tmp_path):
    control = WAVELENS, "control", tmp_path / "run0.wl"
    recording = record(tmp_path, sys.executable, CASES, "controlled", *control, flags=("--paused",))
    assert count(recording, "kernel") == count(recording, "kernel", "in_window") == 25
    assert_all_work_is_attributed(recording)


def test_attaching_gives_python_stacks_and_says_what_the_gpu_needs(tmp_path):
    with running(sys.executable, CASES, "on_request") as process:
        ask(process, "warm up")
        with attached(tmp_path, process.pid) as recording:
            for _ in range(50):
                ask(process, "again")
    assert cpu_under(recording.stacks("wait_time"), "on_request") > 0
    assert "GPU work cannot be traced from outside" in recording.losses()


def test_workers_by_fork_and_spawn(tmp_path):
    recording = record(tmp_path, sys.executable, CASES, "workers")
    by_process = recording.query("select count(*) n from spans where category = 'kernel' group by pid")
    assert by_process == [{"n": 25}, {"n": 25}]
    assert_all_work_is_attributed(recording)


def test_a_program_that_uses_its_own_profiler_is_unharmed(tmp_path, own_profilers_count):
    recording = record(tmp_path, sys.executable, CASES, "work_then_own_profiler")
    assert int(recording.result.stdout) == own_profilers_count
    assert "a profiler of its own" in recording.result.stderr
    assert count(recording, "kernel") == 25
