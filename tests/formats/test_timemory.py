"""ROCm Systems Profiler's JSON of each metric."""

import json

import pytest

from support.product import Recording
from support.timemory import Node, document

WORKER = Node("worker", 4, [Node("operator>>>", 0.125, thread=1)], thread=1)
ROOT = Node(
    "main", 0.5, [Node("solve", 2, [Node("_Z1fv", 1, laps=9)]), Node("pthread_create", 0.25, [WORKER])]
)
SECONDS = {
    ("main",): 0.5,
    ("main", "solve"): 2,
    ("main", "solve", "f()"): 1,
    ("main", "pthread_create"): 0.25,
    ("main", "pthread_create", "worker"): 4,
    ("main", "pthread_create", "worker", "operator>>>"): 0.125,
}
NANOSECONDS = {path: value * 1e9 for path, value in SECONDS.items()}


def write(path, content):
    path.write_text(json.dumps(content))
    return Recording(path)


@pytest.mark.parametrize("forms", ["list", "tree", "list tree"])
def test_each_form_gives_the_paths_once(tmp_path, forms):
    recording = write(tmp_path / "wall_clock.json", document("wall_clock", [ROOT], "sec", forms))
    assert recording.stacks("wall_clock") == NANOSECONDS
    assert recording.stacks("wall_clock_laps")[("main", "solve", "f()")] == 9
    assert recording.query("select count(ts) as timed, count(distinct track) as threads from samples") == [
        {"timed": 0, "threads": 2}
    ]


def test_the_files_of_each_rank_share_a_process(tmp_path):
    write(tmp_path / "wall_clock.json", document("wall_clock", [Node("a", 1), Node("b", 2)], "msec"))
    write(tmp_path / "peak_rss.json", document("peak_rss", [Node("a", 1.5), Node("b", 3)], "MB"))
    sql = """select rank, pid, count(distinct track) as tracks, sum(value) as total from samples
             where metric in ('wall_clock', 'peak_rss') group by 1"""
    assert Recording(tmp_path).query(sql) == [
        {"rank": 0, "pid": 100, "tracks": 1, "total": 2_500_000},
        {"rank": 1, "pid": 101, "tracks": 1, "total": 5_000_000},
    ]
    assert Recording(tmp_path).value("select unit from metrics where name = 'peak_rss'") == "bytes"


def test_fractions_are_kept_beside_the_rounded_value(tmp_path):
    recording = write(
        tmp_path / "rocprof-device-2-Hit.json", document("Hit", [Node("k [clone .kd]", 99.659561)])
    )
    assert recording.stacks("Hit") == {("k",): 100}
    assert recording.stacks("Hit_millionths") == {("k",): 99_659_561}
    assert "--metric Hit_millionths" in recording.value("select remedy from losses")
    assert recording.value("select device from samples join tracks on track = tracks.id limit 1") == 2


def test_it_never_adds_to_wall_time(tmp_path):
    recording = write(tmp_path / "w.json", document("wall_time", [ROOT], "sec"))
    assert recording.stacks("timemory_wall_time") == NANOSECONDS
    assert recording.value("select count(*) from samples where metric = 'wall_time'") == 0


def test_a_file_cut_off_in_its_tree_gives_its_list(tmp_path):
    path = tmp_path / "wall_clock.json"
    text = json.dumps(document("wall_clock", [ROOT], "sec"))
    path.write_text(text[: text.rindex("pthread_create")])
    assert Recording(path).stacks("wall_clock") == NANOSECONDS
    assert "is cut off" in Recording(path).losses()


def test_values_that_are_no_number_are_counted(tmp_path):
    content = document("papi", [Node("main", 1, [Node("a", 1e30), Node("b", 1)])], forms="list")
    content["timemory"]["papi"]["ranks"][0]["graph"][0]["entry"]["repr_data"] = [1, 2]
    recording = write(tmp_path / "papi.json", content)
    assert recording.stacks("papi") == {("main", "b"): 1}
    assert recording.value("select count from losses where reason like '%not one number%'") == 2
