"""The views of waiting, locks, heap, I/O, events, counters and regions, and formulas, on real recordings."""

import csv
import io
import json
import os
import shlex
import sys

import pytest

from e2e.probes.planted import printed, program, recorded
from support.product import ROOT, WAVELENS, run, wavelens
from support.programs import build
from support.pythons import python

SHEETS = ["waiting", "locks", "heap", "io", "events", "counters", "regions"]


def report(recording, view, *flags):
    return json.loads(wavelens("report", recording.path, "--view", view, "--format", "json", *flags).stdout)


def total(recording, metric):
    """A run in which no thread had to queue has no samples of runnable_time."""
    nothing = 0 if metric == "runnable_time" else "null"
    return recording.value(f"select ifnull(sum(value), {nothing}) from samples where metric = '{metric}'")


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    cases = {
        "annotated.c": "everything",
        "heap.c": "functions",
        "files.c": "system_calls",
        "locks.c": "every_kind",
    }
    script = "; ".join(f"{program(name)} {case}" for name, case in cases.items())
    events = (
        " --event page-faults@3"
        if "page-faults " in wavelens("list", "page-faults").stdout.split("Not")[0]
        else ""
    )
    return recorded(
        tmp_path_factory.mktemp("views"), "--heap=exact --io --locks" + events, "sh", "-c", script
    )


@pytest.mark.parametrize("view", SHEETS)
def test_every_format_has_the_same_rows(everything, view):
    rows = report(everything, view)["rows"]
    if view == "events" and not rows:
        pytest.skip("perf events are refused here")
    table = wavelens("report", everything.path, "--view", view, "--format", "csv").stdout
    assert rows and list(csv.DictReader(io.StringIO(table))) == [
        {key: "" if value is None else str(value) for key, value in row.items()} for row in rows
    ]
    text = wavelens("report", everything.path, "--view", view, env=os.environ | {"COLUMNS": "80"}).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert view in everything.result.stderr.split("Also recorded")[1].splitlines()[0]


@pytest.mark.parametrize(
    "view, table, metrics",
    [
        ("waiting", "rows", ["cpu_time", "wait_time", "runnable_time"]),
        ("waiting", "paths", ["wait_time"]),
        ("heap", "rows", ["alloc_bytes", "alloc_count", "peak_bytes", "leak_bytes"]),
        ("io", "rows", ["io_time", "io_calls", "read_bytes", "write_bytes"]),
        ("io", "paths", ["io_time", "io_calls", "read_bytes", "write_bytes"]),
    ],
)
def test_totals_agree_with_sql(everything, view, table, metrics):
    result = report(everything, view)
    for metric in metrics:
        assert result[metric] == sum(row[metric] for row in result[table]) == total(everything, metric)


def test_each_waiter_stands_beside_its_holder(everything):
    pairs = report(everything, "locks")["pairs"]
    truth = {
        name: ns for name, ns in map(str.split, everything.result.stdout.splitlines()) if "mutex" in name
    }
    assert truth
    for name, ns in truth.items():
        [pair] = [
            pair for pair in pairs if name in pair["waiter"].split(";") and pair["lock"].startswith("mutex")
        ]
        assert f"hold_{name}" in pair["holder"].split(";")
        assert pair["wait_time"] == pytest.approx(int(ns), rel=0.05)


def test_a_region_has_the_time_that_the_program_measured(tmp_path):
    recording = recorded(tmp_path, "", program("annotated.c"), "everything")
    rows = {row["name"]: row for row in report(recording, "regions")["rows"]}
    assert rows["outer"]["total"] == pytest.approx(printed(recording)["outer"], rel=0.05)
    steps = sum(rows[f"step {number}"]["total"] for number in range(3))
    assert rows["outer"]["exclusive"] == rows["outer"]["total"] - steps
    [progress] = [row for row in report(recording, "counters")["rows"] if row["name"] == "progress"]
    assert (progress["min"], progress["max"], progress["count"]) == (0.5, 2.5, 3)


@pytest.mark.parametrize("view", ["summary", "top-down", "bottom-up", "flat", "lines", "threads"])
def test_every_call_tree_view_takes_every_metric(everything, view):
    for metric in everything.query("select name, unit from metrics"):
        result = report(everything, view, "--metric", metric["name"])
        assert (result["total"], result["unit"]) == (total(everything, metric["name"]), metric["unit"])
    assert " kB" in wavelens("report", everything.path, "--view", view, "--metric", "alloc_bytes").stdout


def test_a_formula_gives_the_mean_size_of_a_block(everything):
    result = report(everything, "flat", "--metric", "alloc_bytes / alloc_count", "--process", "heap")
    rows = {row["function"]: row for row in result["rows"]}
    assert rows["freed"]["inclusive"] == 25.6
    assert rows["_start"]["exclusive"] is None
    assert result["total"] == result["total:alloc_bytes"] / result["total:alloc_count"]


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["report", "--metric", "cpu_time /"], 2, "needs a name or a number at its end"),
        (["report", "--metric", "cpu_time-wait_time"], 1, "spaces round the minus"),
        (["report", "--metric", "cpu_time / cycles"], 1, "no metric 'cycles'"),
        (["report", "--metric", "aloc_bytes"], 1, "Did you mean 'alloc_bytes'"),
        (["report", "--view", "heap", "--metric", "cpu_time"], 2, "its own metrics"),
        (["export", "--format", "folded", "--metric", "cpu_time / 2"], 2, "a formula cannot be used"),
    ],
)
def test_a_wrong_metric_gets_a_remedy(everything, words, status, message):
    assert message in wavelens(*words, everything.path, status=status).stderr


def words_of(recording, *flags):
    return " ".join(wavelens("report", recording.path, *flags).stdout.split())


@pytest.fixture(scope="module")
def told():
    return build("tests/e2e/counting/told.c", f"-I{ROOT / 'include'}")


def test_a_division_by_zero_is_explained(everything):
    assert "divides by zero" in words_of(everything, "--metric", "alloc_bytes/0")


@pytest.mark.parametrize("flags, case", [("--region step", "region"), ("", "pause")])
def test_a_formula_uses_samples_where_counting_could_not_follow(tmp_path, told, flags, case):
    if "page-faults " not in wavelens("list", "page-faults").stdout.split("Not")[0]:
        pytest.skip("perf events are refused here")
    recording = recorded(tmp_path, flags + " --event page-faults@1", told, case)
    result = report(recording, "events", "--metric", "page-faults * 1")
    assert result["derived"] == result["rows"][0]["sampled"] == pytest.approx(400, rel=0.4)
    assert "Only Sampled" in words_of(recording, "--view", "events")


@pytest.mark.parametrize(
    "flags, reason",
    [
        ("--region stpe", "never entered a region named 'stpe'"),
        ("--paused", "ended before the recording was started"),
        ("--delay 100", "ended before the recording was started"),
    ],
)
def test_an_empty_recording_says_why(tmp_path, told, flags, reason):
    recording = recorded(tmp_path, flags + " --locks", told, "region")
    assert reason in " ".join(recording.result.stderr.split())
    for view in "summary", "flat", "regions", "locks":
        text = words_of(recording, "--view", view)
        assert reason in text and "-F" not in text


def test_a_program_s_counters_are_shown_as_it_set_them(tmp_path, told):
    recording = recorded(tmp_path, "", told, "counters")
    rows = {row["name"]: row for row in report(recording, "counters")["rows"]}
    assert [rows["loss_total"][key] for key in ("min", "max", "total")] == [3, 9, None]
    assert rows["program_rss_bytes"]["max"] == 5 and rows["rss_bytes"]["min"] > 100_000
    assert [rows["gradient"][key] for key in ("count", "not_finite", "last")] == [0, 1, None]
    assert "'gradient' was NaN or infinite in 1 of 1" in words_of(recording, "--view", "counters")


@pytest.mark.parametrize("case, count, form", [("distinct", 400_000, "csv"), ("same", 6_000_000, "text")])
def test_many_regions_need_little_memory(tmp_path, told, case, count, form):
    recording = recorded(tmp_path, "", told, case, count)
    command = [WAVELENS, "report", recording.path, "--view", "regions", "--format", form]
    # A child starts with its parent's peak, so its parent must be small.
    measure = "import os, resource, sys; assert os.system(sys.argv[1]) == 0; "
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    result = run(sys.executable, "-c", measure, shlex.join(map(str, command)) + " >/dev/null")
    assert result.returncode == 0 and int(result.stdout) < 250_000


def test_a_cut_path_keeps_the_user_s_line(tmp_path):
    script = tmp_path / "mine.py"
    script.write_text(
        "import numpy\ndef load():\n    a = numpy.ones(9_000_000)\n    b = numpy.ones(8_000_000)\nload()\n"
    )
    recording = recorded(tmp_path, "--heap", python("3.12"), script)
    text = wavelens("report", recording.path, "--view", "heap", env=os.environ | {"COLUMNS": "80"}).stdout
    assert "load (mine.py:3)" in text and "load (mine.py:4)" in text
    sizes = {row["path_source"]: row["alloc_bytes"] for row in report(recording, "heap")["rows"][:4]}
    assert sizes[f"{script}:4"] == pytest.approx(64e6, rel=0.02)
