"""Perfetto, Chrome and OTF2 exports, as readers that are not ours see them."""

import json
import re
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from formats.exporting import Part, from_first
from formats.makers import perfetto
from formats.protobuf import decode, one, schema
from support.product import Recording, run, wavelens
from support.programs import require


class PerfettoTrace:
    """As Perfetto's own reader does, it sorts by time, and then an end closes the latest beginning."""

    def __init__(self, path):
        packets = decode(schema("perfetto/perfetto_trace.proto"), "perfetto.protos.Trace", path.read_bytes())[
            "packet"
        ]
        self.interned, self.tracks = defaultdict(dict), {}
        for packet in packets:
            for data in packet["interned_data"]:
                for kind, entries in data.items():
                    self.interned[kind].update((one(entry, "iid"), entry) for entry in entries)
            for track in packet["track_descriptor"]:
                assert all(parent in self.tracks for parent in track["parent_uuid"])
                self.tracks[one(track, "uuid")] = track
        self.spans, self.links, self.samples, self.counters = [], Counter(), Counter(), Counter()
        self.open, self.flows = defaultdict(list), {}
        for packet in sorted(packets, key=lambda packet: one(packet, "timestamp", 0)):
            for event in packet["track_event"]:
                self.add_event(one(packet, "timestamp"), event)
            for sample in packet["stack_sample"]:
                self.add_sample(sample)
        assert not self.flows and not any(self.open.values())

    def add_event(self, time, event):
        kind, uuid = one(event, "type"), one(event, "track_uuid")
        track = self.tracks[uuid]
        if kind == "TYPE_COUNTER":
            assert track["counter"]
            self.counters[one(track, "name"), one(event, "double_counter_value")] += 1
            return
        if kind != "TYPE_SLICE_END":
            category = self.interned["event_categories"][one(event, "category_iids")]
            name = self.interned["event_names"][one(event, "name_iid")]
            self.open[uuid].append((one(category, "name"), one(name, "name"), time))
        _, name, start = self.open[uuid][-1]
        self.flows.update((flow, (name, start)) for flow in event["flow_ids"])
        for cause, cause_start in map(self.flows.pop, event["terminating_flow_ids"]):
            self.links[cause, name, start - cause_start] += 1
        if kind != "TYPE_SLICE_BEGIN":
            self.spans.append((*self.open[uuid].pop(), time - start))

    def add_sample(self, sample):
        frames = self.interned["callstacks"][one(sample, "callstack_iid")]["frame_ids"]
        names = (one(self.interned["frames"][frame], "function_name_id") for frame in frames)
        path = tuple(one(self.interned["function_names"][name], "str") for name in names)
        metric = self.interned["stack_sample_counter_descriptors"][one(sample, "primary_descriptor_iid")]
        self.samples[one(metric, "name"), path] += one(sample, "primary_weight")


def test_perfetto_holds_what_sql_does(part):
    trace = PerfettoTrace(part.export("perfetto"))
    assert from_first(trace.spans) == part.spans()
    assert trace.links == part.links()
    assert trace.samples == part.samples()
    assert trace.counters == part.counters()


def test_perfetto_reads_back(part):
    again = Part(Recording(part.export("perfetto")), part.directory)
    assert again.spans() == part.spans()
    assert again.links() == part.links()
    assert again.counters() == part.counters()
    is_whole = part.start is None
    assert again.samples("true") == part.samples("true") if is_whole else again.samples() == part.samples()
    for sql in [
        "select category, sum(bytes), count(stack) from kept_spans group by 1",
        "select v.name, sum(value) from kept_spans join span_values v on span = id group by 1",
        "select kind, t.name, t.rank, device, count(*) "
        "from kept_spans join tracks t on t.id = track group by 1, 2, 3, 4",
        "select kind, function, file, line, module, count(*) "
        "from kept_spans join frames using (stack) where kind != 'loop' group by 1, 2, 3, 4, 5",
    ]:
        assert again.rows(sql) == part.rows(sql)
    assert again.run.losses() == ""


def nanoseconds(microseconds):
    assert microseconds * 1000 % 1 == 0
    return int(microseconds * 1000)


def test_chrome_holds_what_sql_does(part):
    trace = json.loads(part.export("chrome").read_text(), parse_float=Decimal)
    events = defaultdict(list)
    for event in trace["traceEvents"]:
        events[event["ph"]].append(event)
    spans = [
        (span["cat"], span["name"], nanoseconds(span["ts"]), nanoseconds(span["dur"])) for span in events["X"]
    ]
    assert from_first(spans) == part.spans()
    assert Counter((event["name"], float(event["args"]["value"])) for event in events["C"]) == part.counters()
    assert [(sum(span["args"].get("bytes", 0) for span in events["X"]),)] == part.rows(
        "select total(bytes) from kept_spans"
    )

    named = {(event["pid"], event["tid"]) for event in events["M"] if event["name"] == "thread_name"}
    assert {(event["pid"], event["tid"]) for event in trace["traceEvents"] + trace["samples"]} <= named
    starting = {(span["pid"], span["tid"], span["ts"]): span["name"] for span in events["X"]}
    ends = {(end["ph"], end["id"]): (end["pid"], end["tid"], end["ts"]) for end in events["s"] + events["f"]}
    pairs = [(ends["s", flow], ends["f", flow]) for flow in {flow for _, flow in ends}]
    assert Counter((starting[a], starting[b], nanoseconds(b[2] - a[2])) for a, b in pairs) == part.links()

    def path(frame):
        frame = trace["stackFrames"][str(frame)]
        return (*(path(frame["parent"]) if "parent" in frame else ()), frame["name"])

    samples = Counter()
    for sample in trace["samples"]:
        samples[sample["name"], path(sample["sf"])] += sample["weight"]
    assert samples == part.samples()


def test_chrome_has_ranks_devices_and_the_time_of_day(runs, tmp_path):
    events = json.loads(Part(runs("ranks"), tmp_path).export("chrome").read_text(), parse_float=Decimal)[
        "traceEvents"
    ]
    assert {event["pid"]: event["args"]["rank"] for event in events if event["name"] == "process_rank"} == {
        100: 0,
        101: 1,
    }
    kernels = [event for event in events if event.get("cat") == "kernel"]
    assert {(kernel["pid"], kernel["args"]["device"], kernel["args"]["L2Hit"]) for kernel in kernels} == {
        (100, 0, 0.25),
        (101, 1, 0.25),
    }
    assert (
        min(nanoseconds(event["ts"]) for event in events if "ts" in event)
        == perfetto.BOOT + perfetto.UNIX_SHIFT
    )


def test_processes_with_one_pid_stay_apart(runs, tmp_path):
    part = Part(runs("shell"), tmp_path)
    events = json.loads(part.export("chrome").read_text())["traceEvents"]
    pids = {event["args"]["name"]: event["pid"] for event in events if event["name"] == "process_name"}
    assert pids["sh"] != pids["sleep"] and "1 pid" in part.told


def otf2_print(*arguments):
    require("otf2-print")
    result = run("otf2-print", "--warnings-as-errors", *arguments)
    assert result.returncode == 0 and result.stderr == "", result.stderr
    return re.sub(r"\n +(?=ADDITIONAL)", " ", result.stdout)


def exported_otf2(part):
    if (
        "without OTF2"
        in wavelens(
            "export", part.run.path, "--format", "otf2", "-o", part.directory / "otf2", status=None
        ).stderr
    ):
        pytest.skip("wavelens was built without OTF2")
    return part.export("otf2") / "traces.otf2"


def test_otf2_holds_what_sql_does(part):
    archive = exported_otf2(part)
    definitions = otf2_print("-G", archive)
    regions = re.findall(r'^REGION +(\d+) +Name: "(.*?)" <\d+> \(Aka.*Descr.: "(.*?)"', definitions, re.M)
    regions = {region: (category, name) for region, name, category in regions}
    entered, spans, totals, readings = defaultdict(list), [], Counter(), Counter()
    text = otf2_print(archive)
    events = re.findall(r"^([A-Z_]+) +(\d+) +(\d+) +(.*)", text, re.M)
    for kind, location, time, rest in events:
        if kind == "ENTER":
            entered[location].append((re.search(r'" <(\d+)>', rest)[1], int(time)))
        elif kind == "LEAVE":
            region, start = entered[location].pop()
            assert rest.endswith(f"<{region}>")
            spans.append((*regions[region], start, int(time) - start))
        else:
            name, number, value = re.search(r'\("([^"]*)" <\d+>; (INT64|DOUBLE); ([^)]*)\)', rest).groups()
            if number == "INT64":
                assert kind == ("METRIC" if "ENTER " in text else "CALLING_CONTEXT_SAMPLE")
                totals[name] += int(value)
            else:
                readings[name] += 1
    assert from_first(spans) == part.spans()
    assert totals == dict(
        part.rows("select metric, sum(value) from kept_samples where metric != 'wall_time' group by 1")
    )
    assert readings == dict(part.rows("select name, count(*) from kept_counters group by 1"))
    assert sum(map(int, re.findall(r"# Events: (\d+)", definitions))) == len(events)
    causes = re.findall(r'"caused_by" <\d+>; INT64; (\d+)', text)
    assert len(causes) == part.links().total() and set(causes) == set(
        re.findall(r'"span_id" <\d+>; INT64; (\d+)', text)
    )


def test_spans_that_overlap_in_many_ways_keep_their_times(tmp_path):
    """They fill several of OTF2's chunks, and more are open at once than there are lanes that nest."""
    lengths = [0, 3, 5, 100, 7, 101, 0, 102] * 2500
    packets = []
    for i, length in enumerate(lengths):
        values = perfetto.annotations({f"counter {n}": 2**60 for n in range(6)})
        packets += [
            {8: i // 2, 11: {9: 1, 22: "kernel_dispatch", 23: "k", 4: values}},
            {8: i // 2 + length, 11: {9: 2}},
        ]
    (tmp_path / "in.pftrace").write_bytes(b"".join(perfetto.trace([packet]) for packet in packets))
    part = Part(Recording(tmp_path / "in.pftrace"), tmp_path)
    expected = Counter(("kernel", "k", i // 2, length) for i, length in enumerate(lengths))
    assert Part(Recording(part.export("perfetto")), tmp_path).spans() == expected

    entered, spans = defaultdict(list), []
    for kind, location, time in re.findall(
        r"^(ENTER|LEAVE) +(\d+) +(\d+)", otf2_print(exported_otf2(part)), re.M
    ):
        if kind == "ENTER":
            entered[location].append(int(time))
        else:
            spans.append(("kernel", "k", start := entered[location].pop(), int(time) - start))
    assert Counter(spans) == expected and 8 < len(entered) < 100


def test_totals_with_no_time_are_kept_or_said_to_be_left_out(runs, tmp_path):
    part = Part(runs("totals"), tmp_path)
    exported = part.export("perfetto")
    assert PerfettoTrace(exported).samples == part.samples()
    assert Recording(exported).value("select sum(value) from samples where ts is null") == 100
    assert json.loads(part.export("chrome").read_text())["samples"] == []
    assert "left out" in part.told and "3 totals" in part.told
    cut = Part(part.run, tmp_path, 0, 10**9)
    assert not PerfettoTrace(cut.export("perfetto")).samples and "only their totals" in cut.told
    assert (
        "OTF2"
        in wavelens("export", part.run.path, "--format", "otf2", "-o", tmp_path / "archive", status=1).stderr
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chrome", "perfetto"]


def test_a_metric_chooses_the_samples(runs, tmp_path):
    part = Part(runs("ranks"), tmp_path)
    trace = PerfettoTrace(part.export("perfetto", "--metric", "cycles"))
    assert trace.samples == part.samples("metric = 'cycles'")
    assert from_first(trace.spans) == part.spans()


def test_a_thread_brings_the_gpu_work_that_it_launched(runs, tmp_path):
    part = Part(runs("ranks"), tmp_path)
    trace = PerfettoTrace(part.export("perfetto", "--thread", "100"))
    assert from_first(trace.spans) == part.spans("pid = 100 and tid is not 150")
    assert "take" not in {effect for _, effect, _ in trace.links}
