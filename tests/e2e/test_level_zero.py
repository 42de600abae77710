"""Records Level Zero programs through the real loader, on a test driver that aborts when it is misused."""

import os
import shutil
import signal
import statistics
import sys

import pytest

from support.gpu_runtimes import (
    counts,
    expect_sound,
    level_zero_command,
    level_zero_loader,
    memory_in_use,
    path_of,
    rows,
    transfers,
    under,
    values_of,
)
from support.product import ROOT, record, run

GROUP_NS = 5000  # what a kernel takes for each group along x
CALLS = "category = 'gpu_api'"


@pytest.fixture
def command():
    return level_zero_command()


def compare(directory, *words, **options):
    alone = run(*words)
    assert alone.returncode == 0, alone.stderr
    recording = record(directory, *words, **options)
    assert recording.result.stdout == alone.stdout
    return recording


def kernel_groups(recording, condition="true"):
    """In order, how many groups each kernel had, going by its duration."""
    durations = rows(
        recording, f"select dur from spans where category = 'kernel' and {condition} order by ts"
    )
    return [duration / GROUP_NS for (duration,) in durations]


def loss(recording):
    [row] = rows(recording, "select reason, count from losses where source = 'level_zero'")
    return row


# With several drivers, as with this variable, the loader wraps every handle.
@pytest.mark.parametrize("wraps_handles", [0, 1])
def test_an_immediate_list_with_no_events(tmp_path, command, wraps_handles):
    recording = compare(tmp_path, "env", f"ZE_ENABLE_LOADER_INTERCEPT={wraps_handles}", *command, "basic")
    assert recording.result.stdout.startswith("carried\n")
    assert kernel_groups(recording) == [2] * 300
    assert path_of(recording, "name = 'add'")[:4] == ["main", "basic", "launch_and_wait", "launch"]
    assert path_of(recording, "name = 'zeMemFree' and bytes is null limit 1") == ["main", "basic"]
    assert values_of(recording, "name = 'add'") == {
        "grid_x": 2, "grid_y": 3, "grid_z": 1, "block_x": 32, "block_y": 2, "block_z": 1,
        "shared_bytes": 12000, "scratch_bytes": 48,
        "occupancy_percent": 25,  # four groups of 16 KiB fit, each with 4 of the core's 64 threads
    }  # fmt: skip
    up, down = "host to device", "device to host"
    assert transfers(recording, "copy_about") == [
        (up, 4096, 1), ("device to device", 600, None), (down, 500, 0), ("host to host", 400, 1), (up, 80, 0),
        ("memset", 1000, None), (up, 512, 1), (down, 32, 0),
    ]  # fmt: skip
    assert memory_in_use(recording) == [4096, 6144, 6656, 6144, 2048, 0]
    assert counts(recording, "category = 'gpu_alloc'") == {"device": 2, "pinned": 1, "managed": 1}
    assert rows(recording, "select name, bytes from spans where category = 'code_object'") == [("SPIR-V", 5)]
    assert values_of(recording, "name = 'zeEventHostSynchronize'") == {"synchronizes": 1}
    assert (
        recording.value("select count(*) from tracks where kind = 'device' and name like '%(Test GPU)'") == 1
    )
    expect_sound(recording)


def test_a_replayed_command_has_the_paths_that_executed_and_appended_it(tmp_path, command):
    recording = compare(tmp_path, *command, "replays")
    assert kernel_groups(recording) == [10, 20] * 6 + [30]
    assert kernel_groups(recording, under("iterate")) == [10, 20] * 5
    path = path_of(recording, f"dur = {10 * GROUP_NS} and name = 'add' and {under('iterate')}")
    assert path[:7] == ["main", "replays", "iterate", "execute", "[captured by]", "replays", "describe_step"]
    assert values_of(recording, f"name = 'add' and dur = {30 * GROUP_NS}")["from_graph"] == 1
    expect_sound(recording)


def test_events_that_the_program_resets_reuses_and_destroys(tmp_path, command):
    recording = compare(tmp_path, *command, "events")
    assert recording.result.stdout == "900\n900\n"
    expected = {
        "reset_by_host": [1, 2, 3, 4, 5] * 2,
        "shared_with_others": [1, 2, 3, 4, 5],
        "reset_by_device": [1, 2, 3, 4, 5],
        "reset_in_list": [1, 2] * 5,
        "reset_late": [7, 7],
        "timed_by_program": [9, 9],
    }
    assert {name: kernel_groups(recording, under(name)) for name in expected} == expected
    assert (
        recording.value(f"select max(ts) - min(ts) from spans where name = 'add' and {under('reset_late')}")
        > 249e6
    )
    expect_sound(recording)


def test_a_list_that_waits_for_the_thread_that_executes_it_again_is_counted(tmp_path, command):
    recording = record(tmp_path, "env", "ALLOW_SECOND_SIGNAL=1", *command, "overlapping")
    reason, count = loss(recording)
    assert "still running" in reason and count == 3
    assert counts(recording) == {}


# An old one gives its timer's resolution in nanoseconds, a host time of no use, and no PCI address.
@pytest.mark.parametrize("driver", ["NEW_DRIVER=1", "OLD_DRIVER=1"])
def test_a_timer_that_drifts_and_wraps_round(tmp_path, command, driver):
    recording = record(tmp_path, "env", driver, *command, "clocks")
    assert kernel_groups(recording) == [4000] * 30
    spans = rows(
        recording, "select ts from spans where name in ('add', 'zeCommandQueueSynchronize') order by ts"
    )
    truths = map(int, recording.result.stdout.split())
    offsets = [ts - truth for (ts,), truth in zip(spans, truths, strict=True)]
    errors = [abs(offset - min(offsets[30:])) for offset in offsets[:30]]
    assert statistics.median(errors) < 10_000  # the timer gains 150,000 between two of the probe's readings
    assert max(errors) < 100e6  # a turn of the timer is 6.7 s
    expect_sound(recording)


def test_a_loader_that_is_opened_late(tmp_path, command):
    recording = record(tmp_path, *command[:-1], sys.executable, ROOT / "tests/e2e/level_zero/late.py")
    assert counts(recording, f"category = 'memset' and {under('fill')}") == {"memset": 3}
    expect_sound(recording)


def test_children(tmp_path, command):
    *prefix, program = command
    recording = record(tmp_path, *prefix, "sh", "-c", f"{program} basic; {program} basic in_child")
    assert rows(recording, "select count(*) from spans where name = 'add' group by pid") == [(300,), (300,)]
    assert (
        recording.value("select count(distinct device) from tracks where name like '%Level Zero queue%'") == 1
    )


@pytest.mark.parametrize("way", ["exit", "_exit", "exec", "fork", "kill", "atexit"])
def test_nothing_is_lost_at_the_end(tmp_path, command, way):
    recording = record(tmp_path, *command, "end_by", way, status=None)
    assert recording.result.returncode in ((-signal.SIGKILL, 128 + signal.SIGKILL) if way == "kill" else (0,))
    assert counts(recording) == {"add": 60 if way == "atexit" else 20}
    expect_sound(recording)


def test_work_in_flight_outlasts_an_exec_that_fails(tmp_path, command):
    recording = record(tmp_path, *command, "end_by", "held, failed exec")
    assert counts(recording) == {"add": 23}
    expect_sound(recording)


@pytest.mark.parametrize(
    ("way", "words"),
    [
        ("held, then exec", "had not finished"),
        ("held, failed exec, then exec", "had not finished"),
        ("held, then kill", "was killed"),
        ("held, failed exec, then kill", "was killed"),
    ],
)
def test_work_in_flight_at_the_end_is_counted_once(tmp_path, command, way, words):
    recording = record(tmp_path, *command, "end_by", way, status=None)
    assert counts(recording) == {"add": 20}
    [(reason, count)] = rows(recording, "select reason, count from losses where source = 'level_zero'")
    assert words in reason and count == 2


def test_work_that_never_ran_is_counted(tmp_path, command):
    recording = record(tmp_path, *command, "end_by", "unfinished")
    reason, count = loss(recording)
    assert "had not finished" in reason and count == 1


def test_a_list_that_was_made_in_a_pause_is_recorded_after_it(tmp_path, command):
    recording = record(tmp_path, *command, "paused")
    assert kernel_groups(recording) == kernel_groups(recording, under("describe_step")) == [10, 20] * 5


def test_all_calls_or_none(tmp_path, command):
    usual = {"zeModuleCreate": 1, "zeCommandListAppendLaunchKernel": 20, "zeCommandListAppendBarrier": 1}
    usual["zeEventHostSynchronize"] = 1
    assert counts(record(tmp_path, *command, "end_by"), CALLS) == usual
    calls = counts(record(tmp_path, *command, "end_by", flags=["--gpu-api=all"]), CALLS)
    assert calls.items() >= (usual | {"zeDeviceGet": 1, "zeEventCreate": 1, "zeEventHostReset": 1}).items()
    assert "zeEventQueryKernelTimestamp" not in calls  # only the probe calls it
    assert counts(record(tmp_path, *command, "end_by", flags=["--no-gpu"]), "true") == {}


def test_memory_stays_flat(tmp_path, command):
    recording = record(tmp_path, *command, "many", 50_000)
    pages = list(map(int, recording.result.stdout.split()))
    assert counts(recording) == {"add": 50_000}
    assert pages[-1] - pages[3] < 1000  # keeping each record would take twice that


def test_a_missing_tracing_layer_costs_only_this_probe(tmp_path, command):
    shutil.copy(level_zero_loader(command[-1]), tmp_path)  # it may look beside itself first
    search = f"LD_LIBRARY_PATH={tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    (tmp_path / "libze_tracing_layer.so.1").write_text("not a library")
    recording = compare(tmp_path, "env", search, *command, "basic")
    assert "found no libze_tracing_layer" in loss(recording)[0]
    assert "Level Zero was not recorded" in recording.result.stderr
    assert counts(recording) == {}
