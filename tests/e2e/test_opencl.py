"""Records real OpenCL programs: on PoCL, or the platform that TEST_OPENCL_PLATFORM names."""

import os
import signal
import sys

import pytest

from support.gpu_runtimes import (
    WITHOUT_LAYERS,
    counts,
    expect_sound,
    memory_in_use,
    opencl_program,
    path_of,
    rows,
    transfers,
    under,
    values_of,
)
from support.product import ROOT, record, run

BASIC_WORK = {"add": 100, "tile": 1, "host to device": 1, "device to host": 1}
BASIC_CALLS = {
    "clCreateBuffer": 1,
    "clEnqueueWriteBuffer": 1,
    "clEnqueueNDRangeKernel": 101,
    "clEnqueueReadBuffer": 1,
    "clFinish": 1,
    "clReleaseMemObject": 1,
}
CALLS = "category = 'gpu_api'"


@pytest.fixture
def program():
    return opencl_program()


@pytest.fixture(params=[(), WITHOUT_LAYERS], ids=["default", "no-layers"])
def way_in(request):
    return request.param


def test_every_launch_and_copy_is_recorded_once_under_its_caller(tmp_path, program, way_in):
    recording = record(tmp_path, *way_in, program, "basic")
    assert recording.result.stdout == "100\n"
    assert counts(recording) == BASIC_WORK
    assert counts(recording, CALLS) == BASIC_CALLS
    expect_sound(recording)
    assert path_of(recording, "name = 'add'")[:4] == ["main", "basic", "launch", "launch_after"]
    assert path_of(recording, "name = 'clFinish'") == ["main", "basic"]
    assert transfers(recording, "upload") == [("host to device", 16384, 1)]
    assert transfers(recording, "download") == [("device to host", 8192, 1)]
    assert memory_in_use(recording) == [16384, 0]
    assert values_of(recording, "name = 'clFinish'") == {"synchronizes": 1}

    shape = [f"{part}_{axis}" for part in ("grid", "block") for axis in "xyz"]
    add, tile = (values_of(recording, f"name = '{name}'") for name in ("add", "tile"))
    assert [add[name] for name in shape] == [64, 1, 1, 64, 1, 1]
    assert [tile[name] for name in shape] == [1, 1, 1, 8, 4, 1]
    assert add["shared_bytes"] < 2048 <= tile["shared_bytes"] < 2200
    assert add["scratch_bytes"] >= 0
    assert recording.value("select count(*) from tracks where kind = 'device' and name like 'GPU % (%)'") >= 1


@pytest.mark.parametrize("flag", ["--gpu-pc-sampling", "--gpu-counters=overview", "--gpu-thread-trace"])
def test_asking_to_measure_inside_kernels_leaves_a_loss(tmp_path, program, flag):
    recording = record(tmp_path, program, "basic", flags=[flag])
    assert counts(recording) == BASIC_WORK
    reason = recording.value("select reason from losses where source = 'opencl'")
    assert reason.startswith(f"{flag.split('=')[0]} measured nothing, because OpenCL")


def test_each_kind_of_memory_has_its_bytes_and_direction(tmp_path, program):
    recording = record(tmp_path, program, "memory")
    up, down, within = "host to device", "device to host", "device to device"
    assert transfers(recording, "use_buffers") == [
        ("memset", 1000, None), (within, 600, None), (up, 80, 1), (within, 80, None), (down, 80, 1),
    ]  # fmt: skip
    assert transfers(recording, "use_pinned") == [(up, 300, 0), (up, 512, 0), (down, 256, None)]
    assert transfers(recording, "use_images") == [
        ("memset", 512, None), (up, 512, 1), (within, 512, None), (down, 512, 1),
    ]  # fmt: skip
    assert transfers(recording, "use_shared") == [
        ("memset", 2048, None), (up, 700, 1), (within, 500, None), (down, 400, 1),
    ]  # fmt: skip
    changes = [value - 16384 for value in memory_in_use(recording)]
    image = changes[5]
    assert image >= 4096
    assert changes == [0, 1000, 1024, 1000, 0, image, 0, 2048, 0]
    assert counts(recording, "category = 'gpu_alloc'") == {"device": 4, "pinned": 1, "managed": 1}
    assert counts(recording, "category = 'gpu_free' and stack is not null") == {
        "device": 3,
        "pinned": 1,
        "managed": 1,
    }
    expect_sound(recording)


def test_each_thread_has_its_queue(tmp_path, program):
    recording = record(tmp_path, program, "threads")
    launches = "select count(*), count(distinct call.tid) from links join spans call on call.id = from_span "
    launches += "join spans work on work.id = to_span where work.name = 'add' group by work.track"
    assert rows(recording, launches) == [(250, 1)] * 4
    assert counts(recording, f"category = 'kernel' and {under('in_thread')}") == {"add": 1000}
    expect_sound(recording)


def test_a_kernel_that_a_user_event_holds_back_starts_after_it(tmp_path, program):
    recording = record(tmp_path, program, "out_of_order")
    assert counts(recording) == {"add": 2}
    start = recording.value(f"select ts from spans where name = 'add' and {under('launch_held')}")
    flush = recording.value("select ts from spans where name = 'clFlush'")
    assert flush + 299e6 < start < recording.value("select ts + dur from spans where name = 'clFinish'")
    expect_sound(recording)


def test_durations_are_the_drivers_own_and_lie_between_launch_and_wait(tmp_path, program):
    recording = record(tmp_path, program, "timed")
    kernels = rows(recording, "select ts, dur from spans where name = 'add' order by ts")
    assert [duration for _, duration in kernels] == list(map(int, recording.result.stdout.split()))
    waits = rows(recording, "select ts + dur from spans where name = 'clWaitForEvents' order by ts")
    assert (
        min(end - start - duration for (start, duration), (end,) in zip(kernels, waits, strict=True)) > -2000
    )
    expect_sound(recording)


def test_the_program_sees_what_it_would_alone(tmp_path, program, way_in):
    alone = run(program, "looks")
    assert alone.stdout.count("profiling -7") == 4
    recording = record(tmp_path, *way_in, program, "looks")
    assert recording.result.stdout == alone.stdout
    assert counts(recording) == {"add": 5}


def test_a_library_that_is_opened_late_and_closed_again(tmp_path, program, way_in):
    recording = record(tmp_path, *way_in, sys.executable, ROOT / "tests/e2e/opencl/late.py")
    assert counts(recording, f"category = 'memset' and bytes = 4096 and {under('fill')}") == {"memset": 3}
    expect_sound(recording)


def test_children(tmp_path, program, way_in):
    script = f"{program} basic; {program} basic in_child"
    recording = record(tmp_path, *way_in, "sh", "-c", script)
    # NVIDIA's driver refuses a child whose parent has used it.
    working = 1 if os.environ.get("TEST_OPENCL_PLATFORM") == "NVIDIA" else 2
    assert recording.result.stdout == run("sh", "-c", script).stdout == "100\n" * working
    by_process = rows(recording, "select count(*) from spans where name = 'add' group by pid")
    assert by_process == [(100,)] * working
    assert recording.value("select count(distinct device) from tracks where name like '%OpenCL queue%'") == 1
    expect_sound(recording)


@pytest.mark.parametrize("way", ["exit", "_exit", "exec", "fork", "kill", "atexit"])
def test_nothing_is_lost_at_the_end(tmp_path, program, way):
    recording = record(tmp_path, program, "end_by", way, status=None)
    assert recording.result.returncode in ((-signal.SIGKILL, 128 + signal.SIGKILL) if way == "kill" else (0,))
    assert counts(recording) == {"add": 40 if way == "atexit" else 20}
    expect_sound(recording)


def test_work_that_never_ran_is_counted(tmp_path, program):
    recording = record(tmp_path, program, "unfinished")
    assert counts(recording) == {"add": 3}
    [(reason, count)] = rows(recording, "select reason, count from losses where source = 'opencl'")
    assert "had not finished" in reason and count == 1


def test_a_pause_leaves_out_its_work_but_not_its_memory(tmp_path, program):
    recording = record(tmp_path, program, "paused")
    assert counts(recording) == {"add": 16}
    assert memory_in_use(recording) == [16384, 17408]


def test_all_calls_or_none(tmp_path, program, way_in):
    recording = record(tmp_path, *way_in, program, "basic", flags=["--gpu-api=all"])
    others = {"clCreateContext": 1, "clBuildProgram": 1, "clSetKernelArg": 3, "clCreateKernel": 2}
    assert counts(recording, CALLS).items() >= (BASIC_CALLS | others).items()
    assert counts(recording) == BASIC_WORK
    assert counts(record(tmp_path, *way_in, program, "basic", flags=["--no-gpu"]), "true") == {}


def test_memory_stays_flat(tmp_path, program):
    recording = record(tmp_path, program, "many", 100_000)
    *kib, _ = map(int, recording.result.stdout.split())
    assert counts(recording) == {"add": 100_000}
    assert kib[-1] - kib[3] < 8000  # keeping each event would take three times that
