"""The Perfetto reader, on small traces and on those of the corpus."""

import csv
import random
import zlib
from collections import Counter, defaultdict

import pytest

from formats.makers import perfetto
from formats.makers.perfetto import BEGIN, COUNTER, END, annotations, trace
from formats.protobuf import Fixed, decode, message, one, schema, varint
from support.amd_csv import csv_text, kernel_rows, times
from support.amd_run import Kernel
from support.corpus import CORPUS, needs_corpus
from support.product import Recording, wavelens

THREAD = [{60: {1: 1, 3: {1: 7, 6: "app"}}}, {60: {1: 2, 4: {1: 7, 2: 7}}}]


def opened(directory, content, name="run.pftrace"):
    (directory / name).write_bytes(content)
    return Recording(directory / name)


def rows(run, sql):
    return [tuple(row.values()) for row in run.query(sql)]


def piece(start, end, name, category=None, track=2, values=None, flow=None):
    begin = {
        9: BEGIN,
        11: track,
        22: category,
        23: name,
        4: annotations(values or {}),
        47: flow and Fixed(flow),
    }
    return [{8: start, 11: begin}, {8: end, 11: {9: END, 11: track}}]


@pytest.mark.parametrize("seed", range(4))
def test_a_random_trace_gives_its_totals(tmp_path, seed):
    expected = perfetto.write(tmp_path, random.Random(seed))
    assert {sql: Recording(tmp_path).value(sql) for sql in expected} == expected


def test_slices_of_any_writer_are_paired_by_time(tmp_path):
    outer, inner = piece(0, 100, "outer"), piece(10, 30, "inner")
    packets = [{**packet, 10: i} for i, packet in enumerate([inner[1], outer[1], inner[0], outer[0]])]
    run = opened(tmp_path, trace(THREAD + packets))
    assert run.stacks("wall_time") == {("outer",): 80, ("outer", "inner"): 20}


def test_a_flow_leads_through_its_slices_in_order_of_time(tmp_path):
    packets = piece(20, 25, "b", flow=5) + piece(10, 15, "a", flow=5) + piece(30, 35, "c", flow=5)
    run = opened(tmp_path, trace(THREAD + packets))
    assert rows(
        run,
        "select a.name, b.name from links join spans a on a.id = from_span join spans b on b.id = to_span",
    ) == [("a", "b"), ("b", "c")]


def test_omnitraces_gpu_work_gets_our_categories(tmp_path):
    queue = [{60: {1: 3, 5: 1, 2: "HIP Activity Device 2, Queue 0"}}]
    packets = piece(0, 5, "hipMemcpy", "rocm_hip", values={"sizeBytes": "4096"}, flow=9)
    for start, name, operation, flow in [
        (10, "CopyHostToDevice", "COPY", 9),
        (20, "Copy(int)", "DISPATCH", None),
        (30, "FillBuffer", "DISPATCH", None),
    ]:
        packets += piece(
            start, start + 5, name, "device_hip", 3, {"device": 2, "queue": 0, "op": operation}, flow
        )
    run = opened(tmp_path, trace(THREAD + queue + packets))
    assert rows(
        run,
        "select category, s.name, bytes, t.name "
        "from spans s join tracks t on t.id = track where device = 0 order by ts",
    ) == [
        ("copy", "host to device", 4096, "GPU 0 queue 0"),
        ("kernel", "Copy(int)", None, "GPU 0 queue 0"),
        ("memset", "memset", None, "GPU 0 queue 0"),
    ]


def test_work_is_the_same_as_from_csv(tmp_path):
    kernel = Kernel("ncclDevKernel", 1, 1, 0, 5, node=1)
    values = {"agent": 5, "queue": 1, "grid_size": "(1000,6,1)", "workgroup_size": "(64,2,1)"}
    values |= {"VGPR_Count": 12, "Accum_VGPR_Count": 4, "LDS_Block_Size": 2048, "group_segment_size": 2048}
    packets = piece(0, 5, kernel.name, "kernel_dispatch", values=values)
    agents = {"CPU 0": 0, "GPU 0": 4, "GPU 1": 5}
    copies = []
    for start, direction, source, target in [
        (10, "DEVICE_TO_DEVICE", "GPU 1", "GPU 0"),
        (20, "DEVICE_TO_DEVICE", "GPU 0", "GPU 0"),
        (30, "HOST_TO_HOST", "CPU 0", "CPU 0"),
    ]:
        ends = {"src_agent": agents[source], "dst_agent": agents[target]}
        packets += piece(start, start + 5, f"MEMORY_COPY_{direction}", "memory_copy", values=ends)
        ends = {"Source_Agent_Id": source, "Destination_Agent_Id": target}
        copies.append({"Direction": direction} | ends | times(start, start + 5))
    (tmp_path / "csv").mkdir()
    (tmp_path / "csv/x_kernel_trace.csv").write_text(csv_text(kernel_rows([kernel])))
    (tmp_path / "csv/x_memory_copy_trace.csv").write_text(csv_text(copies))
    run, table = opened(tmp_path, trace(THREAD + packets)), Recording(tmp_path / "csv")
    work = "select s.name, t.name as queue from spans s join tracks t on t.id = track order by ts"
    numbers = "select name, value from span_values order by 1"
    for sql, known in [(work, ("peer to peer", "GPU 1 copies")), (numbers, ("registers", 16))]:
        assert rows(run, sql) == rows(table, sql)
        assert known in rows(run, sql)


def test_ranks_come_from_file_names_and_meet_in_the_time_of_day(tmp_path):
    for rank, boot in [(0, 9000), (1, 20)]:
        snapshot = {6: {1: [{1: 6, 2: boot}, {1: 1, 2: 10**18}]}}
        opened(
            tmp_path,
            trace([snapshot, *THREAD, *piece(boot + rank, boot + 9, "step")]),
            f"perfetto-trace-{rank}.proto",
        )
    assert rows(Recording(tmp_path), "select rank, ts from spans") == [(0, 0), (1, 1)]
    assert (
        opened(tmp_path, trace(THREAD + piece(0, 1, "x")), "perfetto-trace-7.proto").value(
            "select rank from spans"
        )
        is None
    )


def test_a_cut_trace_gives_what_it_holds(tmp_path):
    content = trace(THREAD + piece(0, 10, "first") + piece(20, 30, "hipFree", "hip_api"))
    run = opened(tmp_path, content[:-3])
    assert rows(run, "select name from spans order by ts") == [("first",), ("hipFree",)]
    assert "is cut off" in run.losses() and "has no end" in run.losses()


def zeros(megabytes):
    packer = zlib.compressobj(1)
    return b"".join(packer.compress(bytes(1 << 20)) for _ in range(megabytes)) + packer.flush()


BAD_PARTS = {
    "a packet is damaged": lambda: trace([b"\x5a\x7f"]),
    "unpacks to too much": lambda: trace([{50: zeros(129)}]),
    "damaged or unpacks": lambda: trace(
        [{50: zlib.compress(trace([{50: zlib.compress(trace(piece(1, 2, "x")))}]))}]
    ),
    "names that the trace has lost": lambda: trace([{10: 9, 13: 2, **piece(1, 2, "x")[0]}]),
    "no time on a clock": lambda: trace([{58: 64, **piece(1, 2, "x")[0]}]),
    "buffer was full": lambda: trace([{35: {1: {18: 4}}}]),
    "such as ftrace's": lambda: trace([{1: {1: 0}}]),
    "a packet of more than": lambda: b"\n" + varint(2**40),
    "is damaged at byte": lambda: b"\xff\xff",
}


@pytest.mark.parametrize("reason", BAD_PARTS)
def test_what_cannot_be_read_is_a_loss(tmp_path, reason):
    run = opened(tmp_path, trace(THREAD + piece(0, 10, "good")) + BAD_PARTS[reason]())
    assert rows(run, "select name from spans") == [("good",)]
    assert reason in run.losses()


def test_cycles_and_deep_nesting_are_harmless(tmp_path):
    cycle = [{60: {1: 3, 5: 4, 8: {}}}, {60: {1: 4, 5: 3, 8: {}}}, {8: 1, 11: {9: COUNTER, 11: 3, 30: 5}}]
    deep = b""
    for _ in range(3000):
        deep = message({10: "n", 4: 1, 11: deep})
    run = opened(tmp_path, trace([*THREAD, *cycle, {8: 1, 11: {9: 3, 11: 2, 4: deep}}]))
    assert rows(run, "select (select value from counters), (select count(*) from span_values)") == [(5, 8)]


def test_text_that_starts_with_an_empty_line_is_no_trace(tmp_path):
    (tmp_path / "notes").write_text("\n\nPlease see the other file\n@home\n" * 9)
    assert "no known format" in wavelens("report", tmp_path / "notes", status=1).stderr


def slices_and_readings(path):
    """From what protoc decodes."""
    content = path.read_bytes()
    if "omnitrace" in str(path):
        content = content[:-26] + content[-25:]  # a stray zero before the last packet, which protoc refuses
    packets = decode(schema("perfetto/perfetto_trace.proto"), "perfetto.protos.Trace", content)["packet"]
    names, begun, slices, readings = defaultdict(dict), defaultdict(list), Counter(), 0
    for packet in packets:
        sequence = one(packet, "trusted_packet_sequence_id")
        for data in packet["interned_data"]:
            for kind, entries in data.items():
                names[sequence, kind].update((one(entry, "iid"), one(entry, "name")) for entry in entries)
        for event in packet["track_event"]:
            assert one(packet, "timestamp_clock_id") == 6
            stack = begun[sequence, one(event, "track_uuid")]
            if one(event, "type") == "TYPE_SLICE_BEGIN":
                stack.append(
                    (
                        names[sequence, "event_categories"][one(event, "category_iids")],
                        one(packet, "timestamp"),
                    )
                )
            elif one(event, "type") == "TYPE_SLICE_END":
                category, start = stack.pop()
                slices[OUR_CATEGORIES[category.removeprefix("rocm_")], one(packet, "timestamp") - start] += 1
            else:
                readings += 1
    return slices, readings


OUR_CATEGORIES = {
    **dict.fromkeys(["hip_api", "hsa_api", "hip"], "gpu_api"),
    **dict.fromkeys(["host", "numa", "pthread"], "function"),
    "kernel_dispatch": "kernel",
    "memory_copy": "copy",
}


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "output_results.pftrace",
        *(f"perfetto-trace-{pid}.proto" for pid in (103379, 112485, 3527607, 3538390)),
    ],
)
def test_a_real_trace_has_what_protoc_finds_in_it(name):
    [path] = CORPUS.rglob(name)
    slices, readings = slices_and_readings(path)
    run = Recording(path)
    assert Counter(rows(run, "select category, dur from spans")) == slices
    assert run.value("select count(*) from counters") == readings
    assert run.losses() == ""


@needs_corpus
def test_rocprofv3s_trace_agrees_with_its_csv():
    def table(name):
        with open(CORPUS / f"rocprofv3_csv/pelagos-systrace/output_{name}_trace.csv") as file:
            return list(csv.DictReader(file))

    def length(row):
        return int(row["End_Timestamp"]) - int(row["Start_Timestamp"])

    run = Recording(CORPUS / "rocprofv3_pftrace/pelagos-systrace")
    calls = {row["Correlation_Id"]: row for row in table("hip_api") + table("hsa_api")}
    assert Counter(rows(run, "select name, tid, dur from spans where category = 'gpu_api'")) == Counter(
        (row["Function"], int(row["Thread_Id"]), length(row)) for row in calls.values()
    )
    work = table("kernel") + table("memory_copy")
    assert sorted(
        rows(
            run,
            "select a.name, a.dur, b.dur "
            "from links join spans a on a.id = from_span join spans b on b.id = to_span",
        )
    ) == sorted(
        (calls[row["Correlation_Id"]]["Function"], length(calls[row["Correlation_Id"]]), length(row))
        for row in work
    )
    assert run.value("select name from spans where category = 'kernel'") == work[0]["Kernel_Name"]


@needs_corpus
def test_the_gpu_views_of_a_systems_profiler_trace():
    [path] = CORPUS.rglob("perfetto-trace-3527607.proto")
    run = Recording(path)
    shape = dict(
        rows(run, "select name, value from span_values where name like 'grid%' or name like 'block%'")
    )
    assert shape == {"grid_x": 129, "grid_y": 65, "grid_z": 1, "block_x": 8, "block_y": 8, "block_z": 1}
    assert {path[1:]: time for path, time in run.stacks("gpu_time").items() if "hipMemcpy" in path} == {
        ("hipMemcpy", "host to device"): 27_200 + 46_080,
        ("hipMemcpy", "device to host"): 91_360,
    }
    assert run.value("select sum(bytes) from spans") == 4 * (520 * 256 + 256 * 1032 + 520 * 1032)
    [device] = csv.DictReader(
        wavelens("report", path, "--view", "devices", "--format", "csv").stdout.splitlines()[:2]
    )
    assert "335842" in device.values()
