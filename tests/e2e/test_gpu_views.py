"""The GPU views of a real OpenCL program, whose answers are planted: see steps() in opencl/queues.c."""

import json
import os
import re

import pytest

from support.gpu_runtimes import WORK, opencl_program, rows
from support.product import ROOT, record, wavelens

MS = 1_000_000
NAP, REST = 100 * MS, 200 * MS
PARTS = ("compute_time", "communication_time", "copy_time", "idle_time")


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return record(tmp_path_factory.mktemp("steps"), opencl_program(), "steps")


def view(recording, name, *flags):
    return json.loads(wavelens("report", recording.path, "--view", name, "--format", "json", *flags).stdout)


def text(recording, name, *flags):
    return wavelens(
        "report", recording.path, "--view", name, *flags, env=os.environ | {"COLUMNS": "80"}
    ).stdout


def window(start, end):
    return "--from", f"{start / 1e9:.9f}", "--to", f"{end / 1e9:.9f}"


def gaps(recording):
    """Between the pieces of work of the program's one queue."""
    work = rows(recording, f"select ts, ts + dur from spans where {WORK} order by ts")
    return [(work[i - 1][1], work[i][0]) for i in range(1, len(work)) if work[i][0] > work[i - 1][1]]


def first_nap(recording):
    return next((start, end) for start, end in gaps(recording) if end - start >= 0.99 * NAP)


def idle_under(devices, function):
    return sum(row["idle_time"] for row in devices["idle_paths"] if function in row["path"].split(";"))


def test_idle_time_is_the_gaps_and_goes_to_the_naps(steps):
    devices = view(steps, "devices")
    [device] = devices["rows"]
    assert device["idle_time"] == sum(end - start for start, end in gaps(steps)) >= 3 * NAP + 2 * REST
    assert device["time"] == sum(device[part] for part in PARTS)
    assert device["unrecorded_time"] == 0
    assert 2.5 * NAP < idle_under(devices, "nap") < device["idle_time"] - 1.5 * REST
    shown = text(steps, "devices")
    assert re.search(r"Compute +% +Copy +% +Idle +% +Device", shown)
    assert "wavelens::" not in shown


def test_a_window_inside_a_gap_is_all_idle(steps):
    start = first_nap(steps)[0] + 40 * MS
    devices = view(steps, "devices", *window(start, start + 30 * MS))
    [device] = devices["rows"]
    assert device["time"] == device["idle_time"] == pytest.approx(30 * MS, abs=2)
    assert devices["idle_charged_time"] > 25 * MS


def test_what_a_filter_hides_has_its_own_total(steps):
    whole, some = view(steps, "devices"), view(steps, "devices", "--name", "nap")
    assert some["idle_charged_time"] + some["idle_filtered_time"] == whole["idle_charged_time"]
    assert some["idle_filtered_time"] > 1.5 * REST
    assert some["idle_unexplained_time"] == whole["idle_unexplained_time"]
    assert "count every process" in text(steps, "devices", "--name", "nap")


def test_time_outside_the_chosen_region_is_not_idle(tmp_path):
    recording = record(tmp_path, opencl_program(), "steps", flags=("--region", "step"))
    [device] = view(recording, "devices")["rows"]
    visits = rows(recording, "select ts, ts + dur from spans where category = 'region' order by ts")
    between = visits[1][0] - visits[0][1] + visits[2][0] - visits[1][1]
    assert between >= 2 * REST
    assert device["unrecorded_time"] == pytest.approx(between, abs=5 * MS)
    assert device["time"] == sum(device[part] for part in PARTS)
    assert device["idle_time"] >= 2.9 * NAP
    assert "Not recorded" in text(recording, "devices")


def test_a_pause_is_stored_and_is_not_idle(tmp_path):
    recording = record(tmp_path, opencl_program(), "steps", "pausing")
    pauses = rows(recording, "select name, dur from spans where category = 'pause' order by ts")
    assert [name for name, _ in pauses] == ["on hold"] * 3
    [device] = view(recording, "devices")["rows"]
    assert REST < device["unrecorded_time"] <= pauses[0][1] + pauses[1][1]
    all_gaps = sum(end - start for start, end in gaps(recording))
    assert device["idle_time"] == all_gaps - device["unrecorded_time"]


def test_the_recorders_own_pauses_are_stored(tmp_path):
    recording = record(tmp_path, opencl_program(), "steps", flags=("--every", "0.3", "--duration", "0.2"))
    pauses = rows(recording, "select name, ts, dur from spans where category = 'pause' order by ts")
    assert len(pauses) >= 3
    assert {name for name, _, _ in pauses} == {"stopped"}
    assert pauses[1][1:] == pytest.approx((500 * MS, 100 * MS), abs=50 * MS)


def test_copies_have_their_bytes_by_direction_and_caller(steps):
    copies = view(steps, "copies")
    found = {row["name"]: (row["count"], row["bytes"], row["host_memory"]) for row in copies["rows"]}
    assert found == {
        "host to device": (3, 3 * 16384, "pageable"),
        "device to host": (3, 3 * 8192, "pageable"),
    }
    assert [row["bytes"] for row in copies["paths"] if ";upload" in row["path"]] == [3 * 16384]


def test_calls_are_counted_and_can_be_chosen_by_name(steps):
    counts = {row["name"]: row["count"] for row in view(steps, "gpu-api")["rows"]}
    assert (counts["clEnqueueNDRangeKernel"], counts["clFinish"]) == (15, 6)
    waits = view(steps, "gpu-api", "--name", "clFinish")
    assert [(row["name"], row["count"]) for row in waits["rows"]] == [("clFinish", 6)]
    assert waits["synchronization_time"] == waits["api_time"] > 0


def test_memory_follows_the_window_and_the_allocating_thread(steps):
    def use(*flags):
        memory = view(steps, "gpu-memory", *flags)
        [row] = memory["rows"]
        return row["peak_bytes"], row["last_bytes"], [path["bytes"] for path in memory["paths"]]

    assert use() == (1_016_384, 16384, [1_000_000, 16384])
    assert use(*window(*first_nap(steps))) == (16384, 16384, [])
    assert use("--thread", "helper") == (1_016_384, 16384, [1_000_000])


def test_kernels_have_their_shape(steps):
    [add] = [row for row in view(steps, "kernels")["rows"] if row["name"] == "add"]
    assert [add[key] for key in ("count", "grid_x", "grid_y", "block_x", "shapes")] == [15, 64, 1, 64, 1]
    assert "grid 64, block 64" in text(steps, "kernels")


def test_regions_and_projections_have_the_work_launched_inside(steps):
    [(gpu_time, first, last)] = rows(
        steps, f"select sum(dur), min(ts), max(ts + dur) from spans where {WORK}"
    )
    [step] = view(steps, "regions")["rows"]
    assert (step["name"], step["count"], step["gpu_count"], step["gpu_time"]) == ("step", 3, 21, gpu_time)
    assert rows(steps, "select count, dur > 99e6 from projections") == [(7, 1)] * 3
    assert rows(steps, "select min(ts), max(ts + dur) from projections") == [(first, last)]
    [documented] = re.findall(r"```sql\n([^`]*projections[^`]*)```", (ROOT / "docs/sql.md").read_text())
    assert rows(steps, documented)[0][:3] == ("step", 21, pytest.approx(gpu_time / 1e6))


def test_our_own_thread_is_not_one_of_the_programs(steps):
    names = [name for (name,) in rows(steps, "select name from tracks where kind = 'thread'")]
    assert view(steps, "summary")["threads"] == len(names) - 1
    assert "wavelens-gpu" in names
    assert "wavelens-gpu" not in [row["thread"] for row in view(steps, "waiting")["rows"]]
