"""The timeline's answers and the index behind them, through the server."""

import base64
import gzip
import json
import os
import random
import re
import resource
import shutil
import subprocess
import time
import urllib.request
from contextlib import contextmanager

import pytest

from e2e.reading import recordings
from support.product import BUILD, WAVELENS, Recording, run, wavelens

workload = recordings.workload

MAKER = BUILD / "bench" / "make_recording"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Just large enough for its index to be kept."""
    if not MAKER.exists():
        pytest.skip("the benchmarks are not built")
    path = tmp_path_factory.mktemp("made") / "made.wl"
    assert run(MAKER, path, 110_000, 6).returncode == 0
    return Recording(path)


@pytest.fixture
def indexes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "wavelens" / "index"


@contextmanager
def viewing(path, *flags):
    """Gives a function that asks a question."""
    command = [WAVELENS, "view", path, "--no-open", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

            def ask(question):
                with opener.open(f"{address}api/{question}", timeout=60) as response:
                    return json.load(response)

            while ask("status")["generation"] == 0:
                time.sleep(0.01)
            yield ask
        finally:
            server.terminate()


def some_answers(path, *flags):
    with viewing(path, *flags) as ask:
        layout = ask("layout")
        whole = f"level={layout['coarsest_level']}&index=0"
        questions = [f"tile?lane={lane}&{whole}" for lane in range(len(layout["lanes"]))]
        questions += [f"dense?block=0&depth=3&{whole}", "arrows?level=16&index=1", "span?id=70", "stack?id=9"]
        questions += ["histogram?group=regions&name=step", "find?text=gemm_7&ts=0&lane=0"]
        questions += ["run", "overview", "overview?to=99000000", "totals", "totals?from=99000000"]
        return [layout, *map(ask, questions)]


def errors_in(answers):
    return [answer["error"] for answer in answers if "error" in answer]


def test_the_index_is_private_is_reused_and_gives_the_same_answers(made, indexes):
    files = sorted(made.path.rglob("*"))
    fresh = some_answers(made.path)
    assert not errors_in(fresh)
    [index] = indexes.iterdir()
    assert index.stat().st_mode & 0o777 == 0o600
    with index.open("rb") as held:
        assert some_answers(made.path) == fresh
        assert os.fstat(held.fileno()).st_nlink == 1
    assert sorted(made.path.rglob("*")) == files

    some_answers(made.path, "--python-internals")
    assert len(list(indexes.iterdir())) == 2


def test_a_changed_recording_is_indexed_again(made, indexes, tmp_path):
    path = shutil.copytree(made.path, tmp_path / "copy.wl")
    before = some_answers(path)[0]
    [stream] = path.glob("process-*")
    shutil.copy(stream, path / stream.name.replace("1000", "2000"))
    assert len(some_answers(path)[0]["lanes"]) == 2 * len(before["lanes"])
    assert len(list(indexes.iterdir())) == 1


def test_no_index_is_kept_of_a_small_or_unfinished_recording(made, workload, indexes, tmp_path):
    path = shutil.copytree(made.path, tmp_path / "cut.wl")
    [stream] = path.glob("process-*")
    os.truncate(stream, stream.stat().st_size - 1)
    for recording in (path, workload.path):
        with viewing(recording) as ask:
            assert ask("layout")["lanes"]
    assert not list(indexes.glob("*"))


def test_a_damaged_index_is_made_again_or_refused(made, indexes):
    fresh = some_answers(made.path)
    [index] = indexes.iterdir()
    whole = index.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[4096:], whole[:-99] + b"?" + whole[-98:]):
        index.write_bytes(damaged)
        assert some_answers(made.path) == fresh
        assert index.stat().st_size == len(whole)

    half = len(whole) // 2
    for noise in (bytes(half), random.Random(1).randbytes(half)):
        index.write_bytes(noise + whole[half:])
        errors = errors_in(some_answers(made.path))
        assert any("index of this recording is damaged" in error["cause"] for error in errors)


def test_it_works_with_no_cache_and_leaves_nothing(made, indexes, tmp_path, monkeypatch):
    fresh = some_answers(made.path)
    (tmp_path / "file").touch()
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    assert some_answers(made.path) == fresh
    assert not list((tmp_path / "temporary").iterdir())


def test_an_index_that_does_not_fit_is_explained(made, indexes):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    result = wavelens("view", made.path, "--no-open", status=1, preexec_fn=limit_files)
    assert "cannot write the index" in result.stderr
    assert "ulimit -f" in result.stderr
    assert not list(indexes.iterdir())


def test_totals_agree_with_queries(made):
    thread = made.value("select id from tracks where name = 'worker 5'")
    scopes = {"": "1", f"from=70000000&to=900000000&tracks={thread}": "ts between 70000000 and 899999999"}
    with viewing(made.path) as ask:
        for scope, times in scopes.items():
            where = f"where {times}" + (f" and track = {thread}" if scope else "")
            totals = ask(f"totals?{scope}")
            assert totals["spans"] == made.query(
                f"""select category, name, count(*) count, sum(dur) total, min(dur) min, max(dur) max
                    from spans {where} group by 1, 2 order by total desc"""
            )
            rows = made.query(f"select metric, sum(value) value from samples {where} group by 1")
            metrics = {metric["name"]: metric["value"] for metric in totals["metrics"]}
            gpu_time = made.value(f"select total(dur) from spans {where} and category = 'kernel'")
            assert metrics == {row["metric"]: row["value"] for row in rows} | {"gpu_time": gpu_time}

        launcher = made.value("select id from tracks where name = 'worker 1'")
        [gpu] = [one for one in ask(f"totals?tracks={launcher}")["metrics"] if one["name"] == "gpu_time"]
        assert gpu["value"] == ask(f"overview?tracks={launcher}")["gpu_total"] > 0


def test_lanes_of_a_real_recording_have_its_cpu_time(workload):
    with viewing(workload.path) as ask:
        layout = ask("layout")
    busy = sum(lane["busy"] for lane in layout["lanes"] if lane["kind"] == "stacks")
    assert busy == workload.value("select sum(value) from samples where metric = 'cpu_time'")
    mean = sum(layout["cpu"]) / len(layout["cpu"])
    assert mean * (layout["end"] - layout["start"]) == pytest.approx(busy, rel=0.02)


def embedded_answers(page):
    [packed] = re.findall(r'<script id="answers" type="text/plain">([^<]*)<', page.read_text())
    lines = gzip.decompress(base64.b64decode(packed)).decode().split("\n")
    return {json.loads(key): answer for key, answer in zip(lines[:-1:2], lines[1::2], strict=True)}


def test_an_exported_page_has_the_servers_answers_down_to_exact_tiles(made, tmp_path):
    wavelens("export", made.path, "--format", "html", "-o", tmp_path / "page.html")
    answers = embedded_answers(tmp_path / "page.html")
    layout = json.loads(answers["layout"])
    for key in answers:
        if not key.startswith("tile?"):
            continue
        index, lane, level = map(int, re.findall(r"-?\d+", key))
        assert level >= layout["finest_level"]
        needs_finer = answers[key].endswith('"is_exact":false}') and level > layout["finest_level"]
        assert (f"tile?index={2 * index}&lane={lane}&level={level - 1}" in answers) == needs_finer

    with viewing(made.path) as ask:
        for name in ("tile?", "dense?", "arrows?", "span?", "stack?", "histogram?", "totals"):
            key = [key for key in answers if key.startswith(name)][-1]
            assert json.loads(answers[key]) == ask(key.replace(" ", "%20"))
    spans = [json.loads(answer) for key, answer in answers.items() if key.startswith("span?")]
    assert all(f"stack?id={span['stack']}" in answers for span in spans if "stack" in span)
    names = {(layout["lanes"][span["lane"]]["name"], span["name"]) for span in spans}
    assert all(f"histogram?group={group}&name={name}" in answers for group, name in names)
    assert len(spans) == made.value("select count(*) from spans")


def test_wrong_parameters_are_refused(made):
    questions = """
        tile?lane=999&level=9&index=0 tile?lane=-1&level=9&index=0 tile?lane=0&level=-1&index=0
        tile?lane=0&level=53&index=0 tile?lane=0&level=40&index=9999999 tile?lane=0&level=9
        dense?block=1&depth=0&level=9&index=0 dense?block=0&depth=-1&level=9&index=0
        arrows?level=0&index=9223372036854775807 span?id=0 span?id=9223372036854775807 stack?id=0
        stack?id=4294967297 histogram?group=regions&name=none totals?tracks=999 find?text=a&ts=x&lane=0
        find?text=a&ts=0&lane=0&seek=1 extent?lane=0&ts=0&dur=-1&stack=1&depth=0"""
    with viewing(made.path) as ask:
        for question in questions.split():
            assert ask(question)["error"]["remedy"], question
