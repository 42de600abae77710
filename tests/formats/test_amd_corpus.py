"""Real files of AMD's profilers, against their own summaries and against Python's reading of them."""

import csv
import gzip
import json
import re
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

import pytest

from support.corpus import CORPUS, needs_corpus
from support.product import Recording, wavelens

pytestmark = needs_corpus
corpus = CORPUS.joinpath

FOLDERS = ("rocprofv3_csv", "rocprofv2_csv", "rocprofv1", "pmc_perf")
NO_EVENTS = ("agent_info.csv", "sysinfo.csv", "roofline.csv")
NO_COUNTER = re.compile(
    r"(?i)(wave_size|obj|correlation_id|kernel_id|xcc_index)(_\d+)?|(dispatch|complete)ns|.*timestamp"
)
STALL_REASONS = {
    "WAITCNT": "memory",
    "ALU_DEPENDENCY": "dependency",
    "ARBITER_WIN_EX_STALL": "pipe_busy",
    "ARBITER_NOT_WIN": "not_selected",
    "BARRIER_WAIT": "barrier",
    "NO_INSTRUCTION_AVAILABLE": "instruction_fetch",
    "INTERNAL_INSTRUCTION": "other",
    "OTHER_WAIT": "other",
}


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def duration(row):
    start, end = (
        int(Decimal(row.get(key, 0)).to_integral(ROUND_HALF_UP))
        for key in ("Start_Timestamp", "End_Timestamp")
    )
    return end - start


def sums(recording, sql):
    return {name: value for name, value in (row.values() for row in recording.query(sql))}


def counter_sums(recording):
    """Those of hardware, whose names have capitals."""
    return sums(recording, "select name, sum(value) from span_values where name != lower(name) group by 1")


def long_counters(rows):
    totals = Counter()
    for row in rows:
        totals[row["Counter_Name"]] += float(row["Counter_Value"])
    return dict(totals)


def wide_counters(path):
    rows = rows_of(path)
    names = list(rows[0])
    described = max(names.index(name) for name in ("Kernel_Name", "wave_size", "sig") if name in names)
    totals = {
        n: sum(float(row[n]) for row in rows) for n in names[described + 1 :] if not NO_COUNTER.fullmatch(n)
    }
    if path.stem in totals and "SQ_ACCUM_PREV_HIRES" in totals:
        totals[f"{path.stem}_ACCUM"] = totals.pop("SQ_ACCUM_PREV_HIRES")
    return totals


def count_and_time(recording, condition="1"):
    [row] = recording.query(f"select count(*) as n, sum(dur) as time from spans where {condition}")
    return row["n"], row["time"]


def check_samples(recording, rows):
    by_text = sums(recording, "select text, sum(value) from instructions where metric = 'samples' group by 1")
    assert by_text == Counter(row["Instruction"] for row in rows)
    sql = (
        "select file || ':' || line, sum(value) from samples join frames using (stack) where line group by 1"
    )
    assert sums(recording, sql) == Counter(
        row["Instruction_Comment"] for row in rows if row["Instruction_Comment"]
    )
    stalls = Counter(
        "stalled_" + STALL_REASONS[row["Stall_Reason"].split("REASON_")[1]]
        for row in rows
        if row.get("Wave_Issued_Instruction") == "0"
    )
    sql = "select metric, sum(value) from instructions where metric glob 'stalled_*' group by 1"
    assert sums(recording, sql) == stalls


def check_file(path):
    recording, rows = Recording(path), rows_of(path)
    if "Calls" in rows[0]:
        sql = "select metric = 'calls', sum(value) from samples where ts is null group by 1"
        expected = [sum(int(row[key]) for row in rows) for key in ("TotalDurationNs", "Calls")]
        assert sums(recording, sql) == dict(enumerate(expected))
    elif "Instruction" in rows[0]:
        check_samples(recording, rows)
    elif "Operation" in rows[0]:
        sizes = [int(row.get("Allocation_Size", 0)) for row in rows if "FREE" not in row["Operation"]]
        sql = "select count(*), coalesce(sum(bytes), 0) from spans where category = 'gpu_alloc'"
        assert sums(recording, sql) == {len(sizes): sum(sizes)}
    elif "Counter_Name" in rows[0]:
        dispatches = {row["Dispatch_Id"]: duration(row) for row in rows}
        assert count_and_time(recording) == (len(dispatches), sum(dispatches.values()))
        assert counter_sums(recording) == pytest.approx(long_counters(rows))
    else:
        assert count_and_time(recording) == (len(rows), sum(map(duration, rows)))
        if "Index" in rows[0] or "Dispatch_ID" in rows[0]:
            assert counter_sums(recording) == pytest.approx(wide_counters(path))


@pytest.mark.parametrize("folder", FOLDERS)
def test_each_csv_file_alone(folder):
    paths = [path for path in corpus(folder).rglob("*.csv") if not path.name.endswith(NO_EVENTS)]
    assert paths
    for path in paths:
        print(path)
        check_file(path)


@pytest.mark.parametrize("folder", ["flydsl-flash-attn", "wave-gfx950"])
def test_kernels_match_rocprofs_own_summary(folder):
    path = corpus("rocprofv3_csv") / folder
    [summary] = path.glob("*kernel_stats.csv")
    sql = "select name, count(*), sum(dur), min(dur), max(dur) from spans group by 1"
    assert {tuple(map(str, row.values())) for row in Recording(path).query(sql)} == {
        tuple(row[key] for key in ("Name", "Calls", "TotalDurationNs", "MinNs", "MaxNs"))
        for row in rows_of(summary)
    }
    assert Recording(summary).stacks("gpu_time") == {
        path[-1:]: time for path, time in Recording(path).stacks("gpu_time").items()
    }


def test_a_system_trace_gives_launch_paths():
    recording = Recording(corpus("rocprofv3_csv/pelagos-systrace"))
    assert {(path[0], path[-1][:14]): time for path, time in recording.stacks("gpu_time").items()} == {
        ("hipLaunchKernel", "mat_mult(float"): 3271058450875 - 3271053936973,
        ("hipMemcpy", "host to device"): 63_720 + 84_840,
        ("hipMemcpy", "device to host"): 73_658,
    }
    assert recording.value("select max(value) from counters") == 532_480 + 1_056_768 + 2_146_560
    assert recording.value("select value from span_values where name = 'grid_x'") == 1032 / 8
    assert recording.losses() == ""


def test_twelve_passes_are_one_kernel():
    path = corpus("rocprofv3_csv/pelagos-counters")
    passes = [rows_of(file) for file in path.rglob("*counter_collection.csv")]
    count, time = count_and_time(Recording(path))
    assert (len(passes), count) == (12, 1)
    assert time in [duration(rows[0]) for rows in passes]
    assert counter_sums(Recording(path)) == pytest.approx(
        long_counters(row for rows in passes for row in rows)
    )


@pytest.mark.parametrize(
    ("folder", "count"),
    [("rocprofv3_csv/hipkittens-counters", 241 + 3), ("rocprofv1/aiter-counters", 2 * 104)],
)
def test_two_programs_in_a_folder_stay_apart(folder, count):
    assert sums(Recording(corpus(folder)), "select count(distinct pid), count(*) from spans") == {2: count}


@pytest.mark.parametrize("folder", ["pmc_perf", "rocprofv2_csv"])
def test_workloads_of_the_compute_profiler(folder):
    workloads = list(corpus(folder).iterdir())
    for path in workloads:
        recording = Recording(path)
        timed = path / "timestamps.csv" if (path / "timestamps.csv").exists() else path / "pmc_perf.csv"
        assert count_and_time(recording) == (3, sum(map(duration, rows_of(timed))))
        assert (
            recording.value("select distinct name from spans")
            == "vecCopy(double*, double*, double*, int, int)"
        )
        found = counter_sums(recording)
        passes = [wide_counters(path / name) for name in ("SQ_LEVEL_WAVES.csv", "pmc_perf.csv")]
        assert found.keys() == passes[0].keys() | passes[1].keys()
        assert all(total in [each.get(name) for each in passes] for name, total in found.items())
        assert ("8.1097E+14" in recording.losses()) == ("8.1097E+14" in timed.read_text())
    assert count_and_time(Recording(corpus(folder)))[0] == 3 * len(workloads) == 6


def test_the_unrelated_samples_of_the_manual_open_together():
    path = corpus("rocprofv3_csv/vendor-docs")
    calls = sum(len(rows) for rows in map(rows_of, path.iterdir()) if "Domain" in rows[0])
    assert count_and_time(Recording(path), "tid is not null")[0] == calls


def test_json_of_a_training_run():
    path = corpus("rocprofv3_json/tracelens/908_results.json.gz")
    [process] = json.loads(gzip.decompress(path.read_bytes()))["rocprofiler-sdk-tool"]
    names = {each["kernel_id"]: each["formatted_kernel_name"] for each in process["kernel_symbols"]}
    time, blocks = Counter(), 0
    for record in process["buffer_records"]["kernel_dispatch"]:
        info = record["dispatch_info"]
        time[names[info["kernel_id"]].removesuffix(".kd")] += (
            record["end_timestamp"] - record["start_timestamp"]
        )
        blocks += -(-info["grid_size"]["x"] // info["workgroup_size"]["x"])
    recording = Recording(path)
    assert count_and_time(recording)[0] == 43_915
    assert sums(recording, "select name, sum(dur) from spans group by 1") == time
    assert recording.value("select sum(value) from span_values where name = 'grid_x'") == blocks
    assert "GPU 0 (AMD Instinct MI350X)" in wavelens("report", path, "--view", "devices").stdout


def test_counters_of_the_systems_profiler_match_its_text_reports():
    paths = list(corpus("rocprofsys").rglob("rocprof-device-*.json"))
    assert len(paths) == 8
    for path in paths:
        [line] = [line for line in path.with_suffix(".txt").read_text().split("\n") if ">>>" in line]
        name, _, metric, total = (cell.strip() for cell in line.split(">>>")[1].split("|")[:4])
        scale, suffix = (1, "") if float(total).is_integer() else (1e6, "_millionths")
        expected = {(name.removesuffix(" [clone .kd]"),): float(total) * scale}
        for opened in (path, path.parent):
            assert Recording(opened).stacks(metric + suffix) == pytest.approx(expected, abs=0.0005 * scale)
