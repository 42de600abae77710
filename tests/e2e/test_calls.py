"""The views of traced calls, and where else those appear."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from support.product import record, wavelens
from support.programs import build

COUNTS = {"planted_tiny": 30_000, "planted_descend": 100, "planted_nap": 10, "planted_worker": 1}


def traced(directory, *flags):
    return record(directory, build("tests/e2e/calls/planted.c"), flags=("--trace", "^planted_", *flags))


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return traced(tmp_path_factory.mktemp("calls"))


def report(path, view, *flags):
    return json.loads(wavelens("report", path, "--view", view, "--format", "json", *flags).stdout)


def calls(path, *flags):
    return {row["function"]: row for row in report(path, "calls", *flags)["rows"]}


def test_counts_and_times_agree_with_the_spans(recording):
    rows = calls(recording.path)
    assert {name: row["calls"] for name, row in rows.items()} == COUNTS
    descend = rows["planted_descend"]
    assert descend["total"] == descend["max"] >= 50_000_000
    assert descend["self"] < descend["total"] - 50_000_000
    assert sum(row["self"] for row in rows.values()) == sum(
        rows[name]["total"] for name in ("planted_tiny", "planted_descend", "planted_worker")
    )
    for name, error in (("planted_descend", 0), ("planted_tiny", 0.008)):
        spans = [
            row["dur"] for row in recording.query(f"select dur from spans where name = '{name}' order by 1")
        ]
        for column, percent in (("median", 50), ("p90", 90), ("p99", 99)):
            assert rows[name][column] == pytest.approx(spans[len(spans) * percent // 100 - 1], rel=error)


def test_filters_and_orders_apply(recording):
    worker = recording.value("select tid from spans where name = 'planted_worker'")
    rows = calls(recording.path, "--thread", worker)
    assert {name: row["calls"] for name, row in rows.items()} == {"planted_nap": 9, "planted_worker": 1}
    assert list(calls(recording.path, "--sort", "calls")) == list(COUNTS)
    assert "Add --view calls" in wavelens("report", recording.path, "--sort", "calls", status=2).stderr


def test_the_summaries_point_to_the_view(recording):
    for text in (recording.result.stderr, wavelens("report", recording.path).stdout):
        assert "30,111 traced; see --view calls" in text


def test_coverage_and_its_table_name_what_was_never_called(recording, tmp_path):
    coverage = report(recording.path, "coverage")
    assert [(row["module"], row["chosen"], row["called"]) for row in coverage["rows"]] == [("planted", 5, 4)]
    assert [row["function"] for row in coverage["never_called_functions"]] == ["planted_unused"]
    sql = "select function, calls from traced_functions"
    assert {row["function"]: row["calls"] for row in recording.query(sql)} == COUNTS | {"planted_unused": 0}
    wavelens("export", recording.path, "--format", "sqlite", "-o", tmp_path / "run.db")
    with closing(sqlite3.connect(tmp_path / "run.db")) as database:
        assert dict(database.execute(sql)) == COUNTS | {"planted_unused": 0}


def test_untimed_calls_count_and_stay_out_of_other_views(tmp_path):
    shallow = traced(tmp_path, "--trace-depth", "10")
    rows = calls(shallow.path)
    assert {name: row["calls"] for name, row in rows.items()} == COUNTS
    assert (rows["planted_descend"]["untimed"], rows["planted_nap"]["untimed"]) == (90, 1)
    assert rows["planted_descend"]["self"] == rows["planted_descend"]["total"]
    assert report(shallow.path, "summary")["count"] == shallow.value(
        "select count(*) from samples where metric = 'cpu_time'"
    )


@pytest.mark.parametrize("format_name", ["chrome", "perfetto"])
def test_exported_calls_read_back_the_same(tmp_path, format_name):
    recording = traced(tmp_path, "--trace-depth", "50")

    def times(path):
        return {name: [row[key] for key in ("calls", "self", "total")] for name, row in calls(path).items()}

    wavelens("export", recording.path, "--format", format_name, "-o", tmp_path / "trace")
    assert times(tmp_path / "trace") == times(recording.path)


def test_imported_calls_may_come_in_any_order(tmp_path):
    spans = [
        ("outer", 0, 1000),
        ("outer", 100, 500),
        *(("inner", 100 + 10 * i, 1 + i % 5) for i in range(50)),
    ]
    events = [{"ph": "X", "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": 1} for name, ts, dur in spans]
    random.Random(1).shuffle(events)
    (tmp_path / "trace.json").write_text(json.dumps(events))
    rows = calls(tmp_path / "trace.json")
    assert [rows["outer"][key] for key in ("calls", "self", "total")] == [2, 850_000, 1_000_000]
    assert [rows["inner"][key] for key in ("calls", "self", "median", "p90")] == [50, 150_000, 3000, 5000]
