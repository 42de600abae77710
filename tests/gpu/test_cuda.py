"""CUDA programs on an NVIDIA GPU. Set WAVELENS_CUPTI to try another CUPTI."""

import json
import os
import signal

import pytest

from support.gpu_runtimes import rows
from support.nvidia import assert_all_work_is_attributed, below, build_cuda, count, needs_gpu
from support.product import record, run, wavelens

pytestmark = needs_gpu
MB = 1 << 20


@pytest.fixture(scope="module")
def launches():
    return build_cuda("tests/gpu/launches.cu")


@pytest.fixture(scope="module")
def memory():
    return build_cuda("tests/gpu/memory.cu")


def value_of(name):
    return f"(select value from span_values v where span = id and v.name = '{name}')"


@pytest.mark.parametrize("runtime", ["static", "shared"])
def test_the_example_has_every_launch_and_copy_under_its_caller(tmp_path, runtime):
    recording = record(tmp_path, build_cuda("examples/saxpy.cu", "-cudart", runtime))
    assert recording.result.stdout == "no error: y[0] = 1001\n"
    assert count(recording, "kernel") == count(recording, "kernel", "accumulate") == 500
    assert count(recording, "copy", "upload") == 2
    copies = rows(
        recording, "select name, sum(bytes) from spans where category = 'copy' group by 1 order by 1"
    )
    assert copies == [("device to host", 16 * MB), ("host to device", 32 * MB)]
    assert_all_work_is_attributed(recording)
    assert (
        "saxpy(float, float const*, float*)" in wavelens("report", recording.path, "--view", "kernels").stdout
    )


@pytest.mark.alone
def test_threads_streams_and_graphs(tmp_path, launches):
    recording = record(tmp_path, launches, "mixed")
    assert count(recording, "kernel") == 100 + 200 + 30 + 1
    assert count(recording, "kernel", "on_worker") == 200
    assert count(recording, "kernel", "replay_graph", "[captured by]", "capture_graph") == 30
    assert rows(
        recording, f"select name, count(*) from spans where category = 'kernel' and {below('capture_wait')}"
    ) == [("wait_for(unsigned long long)", 10)]
    assert recording.value("select count(*) from span_values where name = 'from_graph'") == 30
    assert recording.value("select count(distinct track) from spans where category = 'kernel'") >= 3
    assert recording.value("select max(value) from span_values where name = 'block_x'") == 64
    assert recording.value("select max(dur) from spans where category = 'kernel'") == pytest.approx(
        20e6, rel=0.01
    )
    waits = rows(
        recording, f"select name, count(*) from spans where {value_of('synchronizes')} group by 1 order by 1"
    )
    assert [(name.split("_v")[0], number) for name, number in waits] == [
        ("cudaDeviceSynchronize", 1),
        ("cudaStreamSynchronize", 3),
    ]
    assert_all_work_is_attributed(recording)


def test_copies_and_memory_in_use(tmp_path, memory):
    recording = record(tmp_path, memory, "copies")
    own = f"from spans where {below('copy_around')} and category"
    assert rows(
        recording, f"select name, bytes, {value_of('pageable')} {own} in ('copy', 'memset') order by ts"
    ) == [
        ("memset", 5 * MB, None),
        ("host to device", MB, 1),
        ("device to device", 3 * MB, None),
        ("device to host", 2 * MB, 0),
    ]
    for category in ("gpu_alloc", "gpu_free"):
        changes = rows(recording, f"select name, bytes {own} = '{category}' order by ts")
        assert changes == [("device", 8 * MB), ("device", 4 * MB), ("pinned", 2 * MB)]
    in_use = rows(recording, "select value from counters where name = 'gpu_allocated_bytes' order by ts")
    assert in_use == [(8 * MB,), (12 * MB,), (4 * MB,), (0,)]
    assert_all_work_is_attributed(recording)


def test_occupancy_is_what_cuda_works_out(tmp_path, memory):
    recording = record(tmp_path, memory, "shapes")
    expected = [float(line) for line in recording.result.stdout.split()]
    found = rows(
        recording, f"select {value_of('occupancy_percent')} from spans where category = 'kernel' order by ts"
    )
    assert len(set(expected)) > 5
    assert [percent for (percent,) in found] == pytest.approx(expected, abs=0.51)


@pytest.mark.alone
def test_migrations_are_under_the_allocation(tmp_path, memory):
    recording = record(tmp_path, memory, "managed")
    moves = (
        f"select name, sum(bytes) from spans where {value_of('migration')} and {below('allocate_managed')}"
    )
    assert rows(recording, moves + " group by 1 order by 1") == [
        ("device to host", 4 * MB),
        ("host to device", 4 * MB),
    ]
    assert_all_work_is_attributed(recording)


def test_the_device_is_the_one_that_nvidia_smi_shows(tmp_path, launches):
    recording = record(tmp_path, launches, "mixed", env={**os.environ, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"})
    model = run("nvidia-smi", "-i", "0", "--query-gpu=name", "--format=csv,noheader").stdout.strip()
    [(name, number)] = rows(recording, "select distinct name, device from tracks where kind = 'device'")
    assert name == f"GPU {number} ({model})"
    assert rows(recording, "select distinct device from tracks where kind = 'gpu_queue'") == [(number,)]


@pytest.mark.alone
def test_a_busy_device_shows_in_its_counters_and_its_time(tmp_path, launches):
    recording = record(tmp_path, launches, "busy")
    peaks = dict(rows(recording, "select name, max(value) from counters where name like 'gpu%' group by 1"))
    assert peaks["gpu_busy_percent"] > 90 and 10 < peaks["gpu_temperature_celsius"] < 110
    assert (
        peaks["gpu_power_watts"] > 5
        and peaks["gpu_frequency_hz"] > 1e8
        and peaks["gpu_memory_used_bytes"] > 1e7
    )
    report = json.loads(wavelens("report", recording.path, "--view", "devices", "--format", "json").stdout)
    [device] = report["rows"]
    assert device["compute_time"] == pytest.approx(2e9, rel=0.01)
    assert device["idle_time"] == pytest.approx(0.3e9, rel=0.15)
    assert "rest" in report["idle_paths"][0]["path"].split(";")
    assert report["idle_paths"][0]["idle_time"] == pytest.approx(0.3e9, rel=0.1)
    assert_all_work_is_attributed(recording)


def test_all_calls_on_request(tmp_path, launches):
    calls = "select distinct name from spans where category = 'gpu_api'"
    usual, every = (
        {name.split("_v")[0] for (name,) in rows(record(tmp_path, launches, "mixed", flags=flags), calls)}
        for flags in ((), ("--gpu-api", "all"))
    )
    assert {"cuLaunchKernel", "cudaGraphLaunch", "cudaGraphInstantiate"} <= usual
    assert {"cudaLaunchKernel", "cudaStreamCreate", "cudaGetLastError"} <= every - usual


def test_kernel_filters(tmp_path, launches):
    recording = record(tmp_path, launches, "mixed", flags=("--kernels", "^empty", "--launches", "1,101-110"))
    assert count(recording, "kernel") == 11
    assert count(recording, "kernel", "on_worker") == 10
    assert recording.value("select count from losses where source = 'kernel filter'") == 331 - 11


def test_a_graph_captured_in_a_pause_keeps_its_names_and_paths(tmp_path, launches):
    recording = record(tmp_path, launches, "window", flags=("--paused",))
    kernels = rows(
        recording, "select name, count(*) from spans where category = 'kernel' group by 1 order by 1"
    )
    assert kernels == [("empty()", 20 + 7 + 5), ("wait_for(unsigned long long)", 10)]
    assert count(recording, "kernel", "capture_wait") == 10
    assert_all_work_is_attributed(recording)


@pytest.mark.alone
def test_a_flood_of_launches_is_all_counted(tmp_path, launches):
    recording = record(tmp_path, launches, "flood")
    assert count(recording, "kernel", "launch_empty") == 300_100
    assert_all_work_is_attributed(recording)


@pytest.mark.parametrize("ending", ["_exit", "exec"])
def test_an_abrupt_end_loses_no_kernel(tmp_path, launches, ending):
    assert count(record(tmp_path, launches, ending), "kernel", "launch_empty") == 100


@pytest.mark.alone
def test_a_kill_in_mid_run_loses_less_than_a_second(tmp_path, launches):
    recording = record(tmp_path, launches, "kill", status=-signal.SIGKILL)
    assert count(recording, "kernel", "launch_empty") == 100
    assert count(recording, "kernel", "keep_busy") > 250 - 100


@pytest.mark.alone
def test_a_long_queue_is_delivered_while_it_runs(tmp_path, launches):
    recording = record(tmp_path, launches, "kill in queue", status=-signal.SIGKILL)
    assert count(recording, "kernel") > 50 - 20


def test_a_child_that_cannot_reach_the_probe_is_unharmed(tmp_path, launches):
    recording = record(
        tmp_path, "env", f"CUDA_INJECTION64_PATH={tmp_path}/libwavelens_cuda.so", launches, "mixed"
    )
    assert count(recording, "kernel") == 0


def test_a_missing_cupti_costs_only_the_gpu_part(tmp_path, launches):
    recording = record(
        tmp_path, launches, "mixed", env={**os.environ, "WAVELENS_CUPTI": str(tmp_path / "none.so")}
    )
    assert "no CUPTI library was found" in recording.losses()
    assert count(recording, "kernel") == 0
    assert recording.value("select count(*) from samples") > 0
