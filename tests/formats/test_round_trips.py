"""Writing and reading back keeps counts and totals. Perfetto's is in test_export_timelines.py."""

import pytest

from formats.exporting import Part
from support.corpus import CORPUS, needs_corpus
from support.product import Recording, wavelens

WORK = "category in ('kernel', 'copy', 'memset')"
BY_CATEGORY = "select category, rank, count(*), sum(dur), total(bytes) from kept_spans group by 1, 2"
# It has only AMD's kinds of marker, and sizes only for GPU work.
AS_IN_ROCPD = f"""select iif(category in ('gpu_annotation', 'gpu_sync'), 'range', category), rank,
    count(*), sum(dur), total(bytes * ({WORK})) filter (where bytes > 0) from kept_spans group by 1, 2"""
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
    for sql in (AS_IN_ROCPD, BY_KERNEL, LAUNCHES, "select count(*), round(total(value)) from kept_counters"):
        assert again.rows(sql) == part.rows(sql)


def test_kernel_csv_keeps_the_numbers_of_gpus(runs, tmp_path):
    source = Part(runs("ranks"), tmp_path)
    sql = "select device, count(*) from spans join tracks on track = tracks.id where category = 'kernel' group by 1"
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
    for sql in (AS_IN_ROCPD if form == "rocpd" else BY_CATEGORY, BY_KERNEL, LAUNCHES):
        assert again.rows(sql) == source.rows(sql)


@needs_corpus
@pytest.mark.parametrize("name", REAL_RUNS)
def test_kernels_of_real_runs_in_csv(tmp_path, name):
    source = Part(Recording(CORPUS / name), tmp_path)
    assert read_back(source, "kernel-csv").rows(BY_KERNEL) == source.rows(BY_KERNEL)
    totals = read_back(source, "stats-csv").rows("select metric, sum(value) from samples group by 1")
    assert totals == source.rows(
        "select 'calls', count(*) from spans where category = 'kernel'"
    ) + source.rows("select 'gpu_time', sum(dur) from spans where category = 'kernel'")
