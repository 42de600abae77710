"""Chrome's trace JSON, as many tools write it."""

import json

import pytest

from support.product import Recording, wavelens


def span(name, ts, dur, **more):
    return {"ph": "X", "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": 1, **more}


@pytest.fixture
def trace(tmp_path):
    def write(content):
        path = tmp_path / "trace"
        path.write_bytes(
            content if isinstance(content, bytes) else json.dumps({"traceEvents": content}).encode()
        )
        return Recording(path)

    return write


def test_calls_nest_and_keep_their_own_time(trace):
    run = trace([span("inner", 10, 5), span("same start", 0, 3), span("outer", 0, 100), span("late", 90, 30)])
    assert run.stacks("wall_time") == {
        ("outer",): 82_000,
        ("outer", "same start"): 3000,
        ("outer", "inner"): 5000,
        ("outer", "late"): 10_000,
        ("late",): 20_000,
    }
    cut = wavelens("export", run.path, "--format", "folded", "--from", "0.000012", "--to", "0.00002").stdout
    assert sorted(cut.splitlines()) == ["outer 5000", "outer;inner 3000"]


def test_nanoseconds_survive_times_since_1970(trace):
    run = trace(
        b'[{"ph":"X","name":"a","ts":1700000000000000.001,"dur":2e-3},{"ph":"X","name":"b","ts":"1700000000000000.004","dur":1.0005}]'
    )
    assert run.query("select ts, dur from spans order by ts") == [{"ts": 0, "dur": 2}, {"ts": 3, "dur": 1001}]


@pytest.mark.parametrize("ending", [b"]", b",]", b",\n", b"", b",{}]"])
def test_a_bare_list_may_stay_open(trace, ending):
    run = trace(b"\xef\xbb\xbf [" + json.dumps(span("a", 0, 1)).encode() + ending)
    assert (run.value("select name from spans"), run.losses()) == ("a", "")


def test_names_keep_escapes_and_odd_bytes(trace):
    run = trace(
        b'[{"ph":"X","ts":0,"dur":1,"args":{"x":NaN},"name":"\\ud83d\\ude00\\u00e9\\"\\\\\t\xff C:\\q"}]'
    )
    assert run.value("select hex(name) from spans") == ('😀é"\\\t'.encode() + b"\xff C:\\q").hex().upper()


def test_a_cut_trace_keeps_its_whole_events_and_warns(trace):
    text = json.dumps({"traceEvents": [span("a", 0, 1), span("b", 2, 1000)]}).encode()
    run = trace(text[: text.index(b"1000") + 2])
    result = wavelens("query", run.path, "select name from spans", "--format", "csv")
    assert result.stdout.split() == ["name", "a"]
    assert "is cut off at byte" in result.stderr


def test_tokens_that_cross_the_buffer(trace):
    events = [span(f"\\{'n' * (i % 61)}", 10 * i, 7, args={"skip": ['}]\\"', {}]}) for i in range(30_000)]
    run = trace([*events, span("x" * 900_000, 10**6, 1)])
    assert run.query("select count(*) n, sum(dur) ns, sum(length(name)) letters from spans") == [
        {"n": 30_001, "ns": 210_001_000, "letters": 900_000 + sum(len(event["name"]) for event in events)}
    ]


def test_more_events_than_are_sorted_in_memory(trace):
    count = 100_000
    link = [{"args": {"correlation": i + 1, "device": 0}} for i in range(count)]
    kernels = [span("k", 10 * i + 5, 1, cat="kernel", pid=0, **link[i]) for i in reversed(range(count))]
    calls = [span(f"launch{i % 2}", 10 * i, 2, cat="cuda_runtime", **link[i]) for i in range(count)]
    run = trace([*kernels, *calls, span("main", 0, 10 * count)])
    assert run.stacks("gpu_time") == {("main", f"launch{i}", "k"): 500 * count for i in range(2)}
    both_ends = "from_span in (select id from spans) and to_span in (select id from spans)"
    assert run.value(f"select count(*) from links where {both_ends}") == count


def test_beginnings_and_ends_that_do_not_pair_are_reported(trace):
    def edge(phase, ts, name=""):
        return {"ph": phase, "ts": ts, "name": name}

    run = trace(
        [edge("E", 0), edge("B", 1, "a"), edge("B", 2, "b"), edge("E", 2), edge("B", 2, "c"), edge("E", 9)]
    )
    assert run.query("select name, dur from spans order by name") == [
        {"name": "a", "dur": 8000},
        {"name": "b", "dur": 0},
        {"name": "c", "dur": 7000},
    ]
    assert "no end" in run.losses() and "no beginning" in run.losses()


def test_flows_bind_to_the_span_round_them_or_the_next(trace):
    def flow(phase, number, ts, tid, **more):
        return {"ph": phase, "id": number, "ts": ts, "pid": 1, "tid": tid, **more}

    spans = [span("send", 0, 10), span("round", 20, 10, tid=2), span("next", 40, 10, tid=2)]
    run = trace(
        [*spans, flow("s", 1, 1, 1), flow("s", 2, 2, 1), flow("f", 1, 25, 2, bp="e"), flow("f", 2, 25, 2)]
    )
    joins = "join spans a on a.id = from_span join spans b on b.id = to_span"
    pairs = f"select a.name || '>' || b.name p from links {joins}"
    assert sorted(row["p"] for row in run.query(pairs)) == ["send>next", "send>round"]


def test_a_kernel_category_is_no_gpu_without_a_device(trace):
    assert trace([span("page fault", 0, 1, cat="kernel")]).value("select category from spans") == "function"


def test_a_gpu_may_have_the_pid_of_its_process(trace):
    run = trace(
        [span("k", 5, 1, cat="kernel", args={"device": 1, "stream": 1}), span("op", 0, 9, cat="cpu_op")]
    )
    kinds = run.query("select kind from spans join tracks on tracks.id = track order by ts")
    assert kinds == [{"kind": "thread"}, {"kind": "gpu_queue"}]


def test_idle_time_is_charged_to_what_the_thread_did(trace):
    events = [span("load", 10, 80)]
    for number, ts in enumerate([0, 90], 1):
        link = {"correlation": number, "device": 0}
        events += [
            span("launch", ts, 2, cat="cuda_runtime", args=link),
            span("k", ts + 2, 8, cat="kernel", args=link),
        ]
    assert trace(events).stacks("gpu_idle_time") == {("load",): 80_000, ("launch",): 2000}


def test_numbers_among_the_arguments_are_kept(trace):
    run = trace([span("a", 0, 1, args={"big": 2**62 + 1, "share": 0.25, "bytes": 7, "text": "x"})])
    assert run.query("select name, value from span_values") == [
        {"name": "big", "value": 2**62 + 1},
        {"name": "share", "value": 0.25},
    ]
    assert run.value("select bytes from spans") == 7


def test_deep_arguments_are_skipped(trace):
    nest = b"[" * 10**6 + b"]" * 10**6
    assert (
        trace(b'[{"ph":"X","ts":0,"dur":1,"args":{"a":' + nest + b"}}]").value("select dur from spans")
        == 1000
    )


def test_regions_that_cross_python_calls_do_not_pile_up(trace):
    events = [span("main", 0, 3000)]
    for start in (0, 1000, 2000):
        events += [
            span("enter", start + 100, 10),
            span("region", start + 105, 800),
            span("forward", start + 120, 700),
            span("exit", start + 900, 10),
        ]
    run = trace(events)
    assert {";".join(path): ns // 3000 for path, ns in run.stacks("wall_time").items()} == {
        "main": 190,
        "main;enter": 5,
        "main;enter;region": 5,
        "main;region": 90,
        "main;region;forward": 700,
        "main;region;exit": 5,
        "main;exit": 5,
    }
    assert run.value("select max(depth) from spans join frames using (stack) where name = 'region'") == 1


def test_spans_that_all_overlap_keep_paths_short(trace):
    run = trace([span("request", i, 500) for i in range(5000)])
    assert run.value("select count(*) from spans where dur = 500000") == 5000
    assert run.value("select max(depth) from frames") <= 32
    assert "too many others" in run.losses()


def test_equal_spans_keep_their_order_through_an_export(trace, tmp_path):
    run = trace([span(name, 0, 5) for name in "abc"])
    wavelens("export", run.path, "--format", "chrome", "-o", tmp_path / "again")
    assert (
        run.stacks("wall_time")
        == Recording(tmp_path / "again").stacks("wall_time")
        == {("a", "b", "c"): 5000}
    )


def test_a_cut_timeline_has_the_calls_that_were_running(trace, tmp_path):
    run = trace([span("main", 0, 100), span("over", 10, 10), span("step", 40, 30), span("op", 55, 5)])
    cut = ("--from", "0.00005", "--to", "0.00006", "-o", tmp_path / "cut")
    wavelens("export", run.path, "--format", "chrome", *cut)
    assert Recording(tmp_path / "cut").stacks("wall_time") == {
        ("main",): 30_000,
        ("main", "step"): 15_000,
        ("main", "step", "op"): 5000,
    }


def test_what_an_event_lacks_or_adds_is_not_lost(trace):
    half = {"name": "load", "id": 1}
    run = trace(
        [{**half, "ph": "b", "ts": 0, "args": {"size": 5}}, {**half, "ph": "e", "ts": 9}, span("a", 1, -3)]
    )
    assert run.value("select value from span_values") == 5
    assert "no usable length" in run.losses()


def test_the_further_numbers_of_kernels_have_a_view(trace):
    run = trace(
        [span("k", 9 * n, 5, cat="kernel", args={"device": 0, "grid": [n], "HITS": n / 2}) for n in (1, 4)]
    )
    report = json.loads(wavelens("report", run.path, "--view", "gpu-counters", "--format", "json").stdout)
    assert report["rows"] == [
        {"counter": "HITS", "mean": 1.25, "min": 0.5, "max": 2, "sum": 2.5, "count": 2, "kernel": "k"}
    ]
    assert "gpu-counters" in wavelens("report", run.path).stdout
    assert "nothing for this view" in wavelens("report", run.path, "--view", "events").stdout
