"""The CSV files of AMD's profilers: how they join, and how counter passes merge."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from support.amd_csv import counter_rows, csv_tables, csv_text, kernel_rows, times, write_csv
from support.amd_run import START, Kernel, Run, answers, expectations, random_run, sample_expectations
from support.product import Recording, wavelens


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(csv_text(rows))
    return Recording(path)


def counted_run(counters, names=("a", "b", "a"), pid=7, length=100, node=2, turn=0):
    """The nth kernel has n times each counter. Runs of one turn are concurrent."""
    start = START + 10**6 * turn
    kernels = [
        Kernel(name, n, n, start + 1000 * n, start + 1000 * n + length, node)
        for n, name in enumerate(names, 1)
    ]
    for kernel in kernels:
        kernel.counters = {name: kernel.dispatch * value for name, value in counters.items()}
    return Run(pid, kernels=kernels)


def kernels(path, counter="A"):
    sql = f"""select name, dur, (select value from span_values where span = id and name = '{counter}') as n
              from spans where category = 'kernel' order by pid, ts"""
    return [tuple(row.values()) for row in Recording(path).query(sql)]


def note(path):
    return Recording(path).value("select max(value) from facts where key = 'import_note.passes'")


def test_files_of_one_process_join(tmp_path):
    run = random_run(random.Random(1))
    expected = expectations(run) | sample_expectations(run)
    assert answers(write_csv(run, tmp_path), expected) == expected


def test_a_table_is_known_by_its_header_with_columns_in_any_order(tmp_path):
    rows = [dict(reversed(row.items())) for row in kernel_rows(counted_run({}).kernels)]
    assert kernels(write(tmp_path / "notes.dat", rows).path) == [(name, 100, None) for name in "aba"]


def test_ranks_with_the_same_ids_stay_apart(tmp_path):
    runs = [random_run(random.Random(2), pid=10 + rank) for rank in range(2)]
    for rank, run in enumerate(runs):
        write_csv(run, tmp_path, f"rank_{rank}")
    sql = "select rank, pid, count(stack) as n from spans where category = 'kernel' group by 1, 2"
    count = len(runs[0].kernels)
    assert Recording(tmp_path).query(sql) == [{"rank": r, "pid": 10 + r, "n": count} for r in range(2)]


def test_default_paths_tell_hosts_and_pids(tmp_path):
    for host, pid in [("n1", 31), ("n2", 32)]:
        write(tmp_path / host / f"{pid}_kernel_trace.csv", kernel_rows(counted_run({}).kernels))
    found = Recording(tmp_path).query(
        "select distinct host, pid from tracks where pid is not null order by 1"
    )
    assert found == [{"host": "n1", "pid": 31}, {"host": "n2", "pid": 32}]


def test_guids_in_one_file_are_processes(tmp_path):
    runs = {"a": random_run(random.Random(3), 21), "b": random_run(random.Random(4), 22)}
    for table in ("kernel_trace", "hip_api_trace"):
        rows = [{"Guid": guid} | row for guid, run in runs.items() for row in csv_tables(run)[table]]
        write(tmp_path / f"out_{table}.csv", rows)
    sql = "select pid, count(stack) as n from spans where category = 'kernel' group by 1"
    assert Recording(tmp_path).query(sql) == [
        {"pid": run.pid, "n": len(run.kernels)} for run in runs.values()
    ]


def test_early_traces_join_counters_by_correlation(tmp_path):
    run = counted_run({"A": 5})
    rows = [{k: v for k, v in row.items() if k != "Dispatch_Id"} for row in kernel_rows(run.kernels)]
    write(tmp_path / "x_kernel_trace.csv", rows)
    write(tmp_path / "x_counter_collection.csv", 2 * counter_rows(run))
    assert kernels(tmp_path) == [("a", 100, 10), ("b", 100, 20), ("a", 100, 30)]


@pytest.mark.parametrize("has_trace", [False, True])
@pytest.mark.parametrize("turn", [0, 1], ids=["one run twice", "two runs"])
def test_concatenated_files_keep_each_dispatch_and_its_counters(tmp_path, turn, has_trace):
    runs = [counted_run({"A": 1}), counted_run({"A": 1 + 9 * turn}, length=100 + turn, turn=turn)]
    texts = [csv_text(counter_rows(run)) for run in runs]
    # Other times are enough, with no header between.
    (tmp_path / "x_counter_collection.csv").write_text(texts[0] + texts[1].split("\n", turn)[-1])
    if has_trace:
        write(tmp_path / "x_kernel_trace.csv", kernel_rows(runs[1].kernels + runs[0].kernels))
    assert sorted(kernels(tmp_path)) == sorted(
        (k.name, k.end - k.start, k.counters["A"]) for run in runs for k in run.kernels
    )


def test_passes_of_each_rank_merge(tmp_path):
    for folder, counter, nodes in [("pmc_1", "A", (2, 3)), ("pmc_2", "B", (3, 2))]:
        for pid, node in enumerate(nodes, 1):
            run = counted_run({counter: node}, pid=pid, node=node, turn=int(folder[-1]))
            write(tmp_path / folder / "host" / f"{pid}_counter_collection.csv", counter_rows(run))
    expected = [(name, 100, n * node) for node in (2, 3) for n, name in enumerate("aba", 1)]
    assert kernels(tmp_path, "A") == kernels(tmp_path, "B") == expected
    assert note(tmp_path) == "4 counter passes were merged into 2 processes"


def test_a_pass_without_counters_gives_the_times(tmp_path):
    write(tmp_path / "a_counter_collection.csv", counter_rows(counted_run({"A": 1}, length=900, turn=1)))
    write(tmp_path / "b_kernel_trace.csv", kernel_rows(counted_run({}).kernels))
    assert kernels(tmp_path) == [("a", 100, 1), ("b", 100, 2), ("a", 100, 3)]
    assert note(tmp_path) == "2 counter passes were merged into one process"


def test_passes_that_differ_match_by_name_and_say_so(tmp_path):
    write(tmp_path / "pmc_1/1_counter_collection.csv", counter_rows(counted_run({"B": 1})))
    write(tmp_path / "pmc_2/2_counter_collection.csv", counter_rows(counted_run({"A": 1}, "bca", turn=1)))
    assert kernels(tmp_path) == [("a", 100, 3), ("b", 100, 1), ("a", 100, None)]
    assert "one counter pass was not launched" in Recording(tmp_path).losses()


NO_PASSES = {
    "same counters": counted_run({"A": 1}, turn=1),
    "other kernels": counted_run({"B": 1}, "xyz", turn=1),
    "other GPU": counted_run({"B": 1}, node=3, turn=1),
    "same time": counted_run({"B": 1}, length=150),
}


@pytest.mark.parametrize("other", NO_PASSES.values(), ids=NO_PASSES)
def test_what_is_no_pass_does_not_merge(tmp_path, other):
    write(tmp_path / "1_counter_collection.csv", counter_rows(counted_run({"A": 1})))
    write(tmp_path / "2_counter_collection.csv", counter_rows(replace(other, pid=8)))
    assert len(kernels(tmp_path)) == 6
    assert note(tmp_path) is None


@pytest.mark.parametrize(
    "counted", ["0_counter_collection.csv", "pmc_1/0_counter_collection.csv", "pmc_perf_0.csv"]
)
def test_ranks_stay_where_only_one_has_counters(tmp_path, counted):
    runs = [counted_run({"A": 1}, length=100 * (rank + 1), node=2 + rank) for rank in range(4)]
    write(tmp_path / counted, counter_rows(runs[0]))
    for rank in range(1, 4):
        write(tmp_path / f"{rank}_kernel_trace.csv", kernel_rows(runs[rank].kernels))
    assert Counter((time, n is not None) for _, time, n in kernels(tmp_path)) == {
        (100, True): 3,
        (200, False): 3,
        (300, False): 3,
        (400, False): 3,
    }


def test_a_pass_prefers_its_own_gpu_and_may_have_another(tmp_path):
    write(tmp_path / "pmc_1/1_counter_collection.csv", counter_rows(counted_run({"A": 1}, node=3)))
    for node in (2, 3):
        run = counted_run({"B": 1, "C": 1}, pid=node, length=node, node=node, turn=1)
        write(tmp_path / f"pmc_2/{node}_counter_collection.csv", counter_rows(run))
    assert [row[1:] for row in kernels(tmp_path)] == 3 * [(2, None)] + [(3, 1), (3, 2), (3, 3)]
    (tmp_path / "pmc_2/3_counter_collection.csv").unlink()
    assert [row[1:] for row in kernels(tmp_path)] == [(2, 1), (2, 2), (2, 3)]


def test_a_workloads_files_may_have_copied_or_averaged_times(tmp_path):
    write(tmp_path / "timestamps.csv", kernel_rows(counted_run({}).kernels))
    write(tmp_path / "SQ_LEVEL_WAVES.csv", counter_rows(counted_run({"A": 1})))
    write(tmp_path / "pmc_perf.csv", counter_rows(counted_run({"B": 1}, length=150)))
    assert kernels(tmp_path, "A") == kernels(tmp_path, "B") == [("a", 100, 1), ("b", 100, 2), ("a", 100, 3)]


@pytest.mark.parametrize(
    ("inside", "paths"),
    [
        (".", ["./rank3/pmc_1", "rank3/pmc_2"]),
        (".", ["rank3//pmc_1/../pmc_1", "link/pmc_2"]),
        ("rank3", ["."]),
        ("rank3/pmc_1", ["x_counter_collection.csv", "../pmc_2"]),
    ],
)
def test_the_spelling_of_a_path_changes_nothing(tmp_path, inside, paths):
    for turn, counter in enumerate("AB", 1):
        rows = counter_rows(counted_run({counter: 1}, turn=turn))
        write(tmp_path / f"rank3/pmc_{turn}/x_counter_collection.csv", rows)
    (tmp_path / "link").symlink_to("rank3")
    sql = "select rank, count(*) as n from spans group by 1"
    found = wavelens("query", *paths, sql, "--format", "csv", cwd=tmp_path / inside)
    assert found.stdout.split() == ["rank,n", "3,3"]


@pytest.mark.parametrize("folder", ["frank2", "rank2/runs/out", "pass_1/out"])
def test_unrelated_folders_tell_no_rank_and_no_pass(tmp_path, folder):
    for turn, counter in enumerate("AB"):
        rows = counter_rows(counted_run({counter: 1}, turn=turn))
        write(tmp_path / folder / f"{counter}_counter_collection.csv", rows)
    found = Recording(tmp_path / folder).query("select rank, count(*) as n from spans group by 1")
    assert found == [{"rank": None, "n": 3}]


def test_rocprof_gives_counters_and_its_timestamps_give_times(tmp_path):
    rows = [{"Index": n, "KernelName": "_Z1fv.kd", "gpu-id": 0, "grd": 1000, "wgr": 256} for n in range(2)]
    counters = [row | {"obj_1": "0x7f", "A": 0.5 + row["Index"], "wave_size_2": 64} for row in rows]
    alone = write(tmp_path / "pmc_perf.csv", counters)
    assert kernels(alone.path) == [("f()", 0, 0.5), ("f()", 0, 1.5)]
    assert "times are not known" in alone.losses()
    timed = [row | {"BeginNs": START + 50 * n, "EndNs": START + 60 * n + 7} for n, row in enumerate(rows)]
    write(tmp_path / "timestamps.csv", timed)
    assert kernels(tmp_path) == [("f()", 7, 0.5), ("f()", 17, 1.5)]
    values = Recording(tmp_path).query("select name, min(value) as n from span_values group by 1")
    assert {row["name"]: row["n"] for row in values} == {"A": 0.5, "block_x": 256, "grid_x": 4}
    assert Recording(tmp_path).losses() == ""


def test_kernels_without_times_make_up_none(tmp_path):
    rows = kernel_rows(counted_run({}, "abcd").kernels)
    unknown = times("", "")
    alone = write(tmp_path / "x_kernel_trace.csv", [row | unknown for row in rows])
    assert alone.query("select name, ts from spans order by id") == [
        {"name": name, "ts": 0} for name in "abcd"
    ]
    rounded = times("1.55016E+15", "1.55016E+15")
    write(tmp_path / "y_kernel_trace.csv", [rows[0] | unknown, rows[1], rows[2] | rounded, rows[3] | unknown])
    found = Recording(tmp_path).query("select count(*) as n, max(ts) as last, sum(dur) as time from spans")
    assert found == [{"n": 8, "last": 0, "time": 100}]


def stats(*rows):
    return [{"Name": name, "Calls": calls, "TotalDurationNs": total} for name, calls, total in rows]


def test_totals_stand_in_for_a_trace_and_never_add_to_one(tmp_path):
    write(tmp_path / "x_kernel_stats.csv", stats(("hip_kernel", 2, 70)))
    write(tmp_path / "x_hip_api_stats.csv", stats(("hipMalloc", 3, 500)))
    write(tmp_path / "x_domain_stats.csv", stats(("KERNEL_DISPATCH", 2, 70), ("HIP_API", 3, 500)))
    totals = Recording(tmp_path)
    assert totals.stacks("gpu_time") == {("hip_kernel",): 70}
    assert totals.stacks("wall_time") == {("hipMalloc",): 500}
    assert totals.stacks("calls") == {("hip_kernel",): 2, ("hipMalloc",): 3}
    assert totals.value("select count(ts) from samples") == 0
    write(tmp_path / "x_kernel_trace.csv", kernel_rows(counted_run({}).kernels))
    assert totals.stacks("calls") == {("hipMalloc",): 3}
    assert sum(totals.stacks("gpu_time").values()) == 300
    write(
        tmp_path / "y_hip_api_trace.csv", [{"Domain": "HIP_RUNTIME_API", "Function": "hipFree"} | times(1, 9)]
    )
    assert totals.stacks("wall_time") == {("hipFree",): 8}


def test_kinds_of_calls(tmp_path):
    calls = [
        ("RCCL_API", "ncclAllReduce", 5, 10, "collective"),
        ("RCCL_API", "ncclGetVersion", 5, 10, "gpu_api"),
        ("MARKER_CORE_API", "nested", 5, 10, "region"),
        ("MARKER_CORE_API", "of any thread", 0, 10, "range"),
        ("MARKER_CORE_API", "moment", 5, 0, "mark"),
        ("MARKER_CONTROL_API", "roctxProfilerPause", 5, 10, "gpu_api"),
    ]
    rows = [
        {"Domain": domain, "Function": name, "Process_Id": 5, "Thread_Id": tid}
        | times(20 * n, 20 * n + length)
        for n, (domain, name, tid, length, _) in enumerate(calls)
    ]
    found = write(tmp_path / "calls.csv", rows).query("select category, tid from spans order by ts")
    assert found == [{"category": call[-1], "tid": 5} for call in calls]


def test_scratch_and_copies_between_gpus(tmp_path):
    scratch = [
        {"Operation": f"SCRATCH_MEMORY_{operation}", "Agent_Id": "GPU 1", "Queue_Id": 1, "Alloc_Flags": 0}
        | {"Allocation_Size": size}
        | times(time, time + 1)
        for operation, size, time in [("FREE", 0, 20), ("ALLOC", 4096, 10)]
    ]
    write(tmp_path / "x_scratch_memory_trace.csv", scratch)
    agents = {"Source_Agent_Id": "GPU 1", "Destination_Agent_Id": "GPU 0"}
    write(tmp_path / "x_memory_copy_trace.csv", [{"Direction": "DEVICE_TO_DEVICE"} | agents | times(30, 40)])
    sql = "select category, spans.name, bytes, device from spans join tracks on track = tracks.id order by ts"
    assert [tuple(row.values()) for row in Recording(tmp_path).query(sql)] == [
        ("gpu_alloc", "scratch", 4096, 1),
        ("gpu_free", "scratch", 4096, 1),
        ("copy", "peer to peer", None, 1),
    ]


def test_extreme_numbers_do_not_wrap(tmp_path):
    most = 2**63 - 1
    kernel = Kernel("k", most, most, -most, most, work_items=(most, 1, 1), block=(2, 0, 1))
    found = write(tmp_path / "k.csv", kernel_rows([kernel, Kernel("backward", 1, 1, 50, 40)]))
    assert found.value("select max(value) from span_values") == 2**62
    assert [row["dur"] for row in found.query("select dur from spans order by ts")] == [2**61, 0]
    assert "ends before it starts" in found.losses()
