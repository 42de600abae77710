"""Writing and reading back keeps counts and totals. Perfetto's is in test_export_timelines.py."""

import json

import pytest

from formats.exporting import Part
from support.corpus import CORPUS, needs_corpus
from support.product import Recording, wavelens

WORK = "category in ('kernel', 'copy', 'memset')"
BY_CATEGORY = "select category, rank, count(*), sum(dur), total(bytes) from kept_spans group by 1, 2"
# It has only AMD's kinds of marker.
AS_IN_ROCPD = """select iif(category in ('gpu_annotation', 'gpu_sync'), 'range', category), rank,
    count(*), sum(dur), count(bytes), total(bytes) from kept_spans group by 1, 2"""
BY_VALUE = """select name, count(*), round(total(value), 3) from span_values
    where span in (select id from kept_spans) group by 1"""
BY_DEVICE = f"""select device, category, s.name, count(*) from kept_spans s join tracks on track = tracks.id
    where {WORK} group by 1, 2, 3"""
BY_KERNEL = "select name, count(*), sum(dur) from kept_spans where category = 'kernel' group by 1"
LAUNCHES = f"select count(*) from kept_links where to_span in (select id from spans where {WORK})"
REAL_RUNS = [
    "kineto/hta/trace_filter",
    "kineto/hta/amd_trace",
    "rocprofv3_csv/pelagos-systrace",
    "rocprofv3_csv/hipkittens-counters",
    "hpctoolkit-v4/hpctoolkit/loops-hip-amd-t.d",
]


def read_back(source, form):
    return Part(Recording(source.export(form)), source.directory)


def test_chrome(part):
    again = read_back(part, "chrome")
    assert again.spans() == part.spans()
    assert again.links() == part.links()
    assert again.samples() == part.samples("ts is not null and metric != 'wall_time'")
    for sql in (BY_CATEGORY, "select count(*), round(total(value)) from kept_counters"):
        assert again.rows(sql) == part.rows(sql)
    assert again.run.losses() == ""


def test_rocpd(part):
    again = read_back(part, "rocpd")
    assert again.links() == part.links()
    readings = "select count(*), round(total(value)) from kept_counters"
    for sql in (AS_IN_ROCPD, BY_KERNEL, BY_VALUE, BY_DEVICE, readings):
        assert again.rows(sql) == part.rows(sql)


def test_rocpd_keeps_what_its_tables_cannot_say(tmp_path):
    work = [
        ("gpu_memset", "Memset (Device)"),
        ("gpu_memcpy", "Memcpy PtoP (Device -> Device)"),
        ("kernel", "k"),
    ]
    events = [
        {"ph": "X", "cat": kind, "name": name, "pid": 3, "tid": 7, "ts": 10 * n, "dur": 5}
        | {"args": {"device": 3, "stream": 7}}
        for n, (kind, name) in enumerate(work)
    ]
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": events}))
    source = Part(Recording(tmp_path / "trace.json"), tmp_path)
    again = read_back(source, "rocpd")
    assert again.rows(BY_DEVICE) == source.rows(BY_DEVICE)
    assert (3, "copy", "peer to peer", 1) in again.rows(BY_DEVICE)
    assert again.rows("select count(*), count(bytes) from spans") == [(3, 0)]
    assert again.rows(BY_VALUE) == []


def test_kernel_csv_keeps_the_numbers_of_gpus(runs, tmp_path):
    source = Part(runs("ranks"), tmp_path)
    sql = """select device, count(*) from spans join tracks on track = tracks.id
        where category = 'kernel' group by 1"""
    assert read_back(source, "kernel-csv").rows(sql) == source.rows(sql)


def test_totals_make_no_rocpd_and_no_rows_of_kernels(tmp_path):
    totals = tmp_path / "x_kernel_stats.csv"
    totals.write_text("Name,Calls,TotalDurationNs\ngemm,2,70\n")
    refusal = wavelens("export", totals, "--format", "rocpd", "-o", tmp_path / "out.db", status=1)
    assert "needs spans or counters" in refusal.stderr
    assert list(tmp_path.iterdir()) == [totals]
    assert "only totals of GPU time" in wavelens("export", totals, "--format", "stats-csv").stderr


def test_folded(runs, tmp_path):
    source = Part(runs("shell"), tmp_path)
    assert read_back(source, "folded").run.stacks("samples") == source.run.stacks()


@needs_corpus
@pytest.mark.parametrize("name", REAL_RUNS)
@pytest.mark.parametrize("form", ["perfetto", "chrome", "rocpd"])
def test_real_runs(tmp_path, name, form):
    source = Part(Recording(CORPUS / name), tmp_path)
    again = read_back(source, form)
    for sql in (AS_IN_ROCPD if form == "rocpd" else BY_CATEGORY, BY_KERNEL, BY_VALUE, BY_DEVICE, LAUNCHES):
        assert again.rows(sql) == source.rows(sql)
    if form == "rocpd":
        assert again.links() == source.links()


@needs_corpus
@pytest.mark.parametrize("name", REAL_RUNS)
def test_kernels_of_real_runs_in_csv(tmp_path, name):
    source = Part(Recording(CORPUS / name), tmp_path)
    assert read_back(source, "kernel-csv").rows(BY_KERNEL) == source.rows(BY_KERNEL)
    totals = read_back(source, "stats-csv").rows("select metric, sum(value) from samples group by 1")
    assert totals == source.rows(
        "select 'calls', count(*) from spans where category = 'kernel'"
    ) + source.rows("select 'gpu_time', sum(dur) from spans where category = 'kernel'")
