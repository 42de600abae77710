"""The exports of call paths: pprof, the flame graph, and the viewer's page."""

import base64
import gzip
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from e2e.reading import recordings
from formats.exporting import Part
from formats.protobuf import decode, one, schema
from support.product import Recording, wavelens

odd_names = recordings.odd_names
SVG = "{http://www.w3.org/2000/svg}"


def read_pprof(path):
    """Returns the units of its metrics, and their totals by call path."""
    profile = decode(
        schema("pprof/profile.proto"), "perftools.profiles.Profile", gzip.decompress(path.read_bytes())
    )
    strings = profile["string_table"]
    assert strings[0] == ""
    mappings = {one(mapping, "id") for mapping in profile["mapping"]}
    functions = {one(function, "id"): strings[one(function, "name")] for function in profile["function"]}
    names = {
        one(place, "id"): functions[one(one(place, "line"), "function_id")] for place in profile["location"]
    }
    assert {one(place, "mapping_id") for place in profile["location"]} == mappings
    assert len(names) == len(profile["location"]) and len(functions) == len(profile["function"])
    units = {strings[one(kind, "type")]: strings[one(kind, "unit")] for kind in profile["sample_type"]}
    assert strings[one(profile, "default_sample_type")] == next(iter(units))
    totals = Counter()
    for sample in profile["sample"]:
        for metric, value in zip(units, sample["value"], strict=True):
            totals[metric, tuple(names[place] for place in reversed(sample["location_id"]))] += value
    return units, +totals


def test_pprof_has_every_metric(part):
    units, totals = read_pprof(part.export("pprof"))
    assert units["cpu_time"] == "nanoseconds"
    assert {key: value for key, value in totals.items() if not key[0].startswith("gpu_")} == part.samples(
        "true"
    )
    work = Counter()
    for (metric, path), value in totals.items():
        work[path[-1]] += value * (metric == "gpu_time")
    assert +work == dict(
        part.rows("select name, sum(dur) from kept_spans where category in ('kernel', 'copy') group by 1")
    )


def test_pprof_of_one_metric_and_of_totals(runs, tmp_path):
    ranks = Part(runs("ranks"), tmp_path)
    assert read_pprof(ranks.export("pprof", "--metric", "cycles")) == (
        {"cycles": "count"},
        ranks.samples("metric = 'cycles'"),
    )
    totals = Part(runs("totals"), tmp_path)
    assert read_pprof(totals.export("pprof"))[1] == totals.samples()
    refusal = wavelens(
        "export", totals.run.path, "--format", "pprof", "--to", "1", "-o", tmp_path / "cut", status=1
    )
    assert "only totals" in refusal.stderr


def read_flame_graph(path):
    """The inclusive value of each call path, from where the frames are drawn."""
    root = ElementTree.parse(path).getroot()
    assert len(root.findall(f".//{SVG}script")) == 1
    assert not [name for element in root.iter() for name in element.attrib if re.search("href|^on", name)]
    values, callers = {}, []
    frames = root.findall(f"{SVG}svg")
    for frame in frames:
        x, width, y = int(frame.get("data-x")), int(frame.get("data-width")), int(frame.get("y"))
        whole = int(frames[0].get("data-width"))
        assert float(frame.get("x")[:-1]) == pytest.approx(100 * x / whole, abs=1e-4)
        assert float(frame.get("width")[:-1]) == pytest.approx(100 * width / whole, abs=1e-4)
        callers = [caller for caller in callers if caller[0] < y]
        assert all(left <= x and x + width <= right for _, left, right, _ in callers)
        callers.append((y, x, x + width, frame.find(f"{SVG}title").text.split("\n")[0]))
        key = tuple(name for *_, name in callers[1:])
        values[key] = values.get(key, 0) + width
    return values


def test_a_flame_graph_has_each_path_in_its_width(part):
    expected = Counter()
    for (_, path), value in part.samples("metric = 'cpu_time'").items():
        expected.update({path[:length]: value for length in range(len(path) + 1)})
    assert read_flame_graph(part.export("svg")) == {
        path: value for path, value in expected.items() if value >= expected[()] / 1e4
    }


def test_names_stay_text_in_a_flame_graph(odd_names, tmp_path):
    names = {path[-1] for path in read_flame_graph(Part(odd_names, tmp_path).export("svg")) if path}
    assert {"<script>'a;b'</script>", "red\\x1b[31m\\xff"} <= names
    (tmp_path / "in.folded").write_text("main;&amp\uffff]]> 99999\nmain;tiny 1\n", encoding="utf-8")
    part = Part(Recording(tmp_path / "in.folded"), tmp_path)
    assert read_flame_graph(part.export("svg")) == {
        (): 100000,
        ("main",): 100000,
        ("main", "&amp\ufffd]]>"): 99999,
    }
    assert "1 frame" in part.told


def test_a_page_holds_only_the_chosen_part(part):
    if "without its viewer" in wavelens("export", part.run.path, "--format", "html", status=None).stderr:
        pytest.skip("wavelens was built without its viewer")
    [packed] = re.findall(r'<script id="answers" type="text/plain">([^<]*)<', part.export("html").read_text())
    lines = gzip.decompress(base64.b64decode(packed)).decode().split("\n")
    answers = {json.loads(key): answer for key, answer in zip(lines[:-1:2], lines[1::2], strict=True)}
    overview = json.loads(answers["overview"])
    assert [(overview["total"], overview["gpu_total"])] == part.rows(
        "select (select total(value) from kept_samples where metric = 'cpu_time'), total(dur) "
        "from kept_spans where category in ('kernel', 'copy')"
    )
    assert "[no stack]" not in "".join(answer for key, answer in answers.items() if "gpu_time" in key)
    assert ("only the part" in "".join(answers.values())) == (part.start is not None)
