"""`annotate`, and loops and instructions in the other views of a recording."""

import csv
import json
import os
import shutil

import pytest

from support.code import NESTS, annotate, found_nests, line_of, marked_nests
from support.product import ROOT, record, run, wavelens
from support.programs import build

TERMS = f"loop at nests.c:{line_of('// multiply: rows columns terms')}"


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    """Recorded with no source, after which the binary is deleted and the source is moved."""
    home = tmp_path_factory.mktemp("annotate")
    (home / "old" / "src").mkdir(parents=True)
    source = shutil.copy(ROOT / NESTS, home / "old" / "src")
    assert run("gcc", "-O2", "-g", source, "-o", home / "old" / "nests").returncode == 0
    recording = record(home, home / "old" / "nests", 30, flags=["--no-source"])
    (home / "old" / "nests").unlink()
    (home / "old").rename(home / "new")
    return recording


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("annotate"), build(NESTS), 30)


def time_of(row):
    return row["costs"].get("cpu_time", 0)


def own_time(recording, function):
    return sum(ns for path, ns in recording.stacks().items() if path[-1] == function)


def test_instructions_lines_and_loops_add_up_to_the_function(recording):
    listing = annotate(recording.path, "multiply")
    total = own_time(recording, "multiply")
    assert time_of(listing) == total > 0
    assert sum(map(time_of, listing["instructions"])) == total
    assert sum(map(time_of, listing["lines"])) == total
    for place, loop in enumerate(listing["loops"]):
        inner = sum(time_of(other) for other in listing["loops"] if other.get("parent") == place)
        own = sum(time_of(row) for row in listing["instructions"] if row.get("loop") == place)
        assert time_of(loop) == inner + own
    [terms] = [loop for loop in listing["loops"] if loop["name"] == TERMS]
    assert time_of(terms) > 0.8 * total


def test_a_line_has_the_cost_of_what_is_inlined_there(recording):
    result = wavelens("annotate", recording.path, "norm", "--format", "json")
    assert "was inlined" in result.stderr
    listing = json.loads(result.stdout)
    [call] = [line for line in listing["lines"] if "norm(a + row" in line["text"]]
    assert time_of(call) >= own_time(recording, "norm") > 0


def test_a_call_has_the_cost_of_its_callee(recording):
    listing = annotate(recording.path, "main")
    [line] = [line for line in listing["lines"] if "multiply(c, a" in line.get("text", "")]
    [call] = [row for row in listing["instructions"] if row["text"].endswith("<multiply>")]
    assert line["in_calls"] == call["in_calls"] == own_time(recording, "multiply")


def test_the_recording_stands_alone(moved):
    listing = annotate(moved.path, "multiply")
    assert found_nests(listing) == marked_nests("multiply")
    assert all(row["text"] and row["lines"] for row in listing["instructions"])
    assert "--source-dir" in listing["notes"][0]


@pytest.mark.parametrize(
    "option", ["--source-dir={home}/new", "--source-dir={home}/new/src", "--source-map={home}/old={home}/new"]
)
def test_moved_source_is_found(moved, option):
    listing = annotate(moved.path, "multiply", option.format(home=moved.path.parent))
    assert listing["notes"] == []
    assert any("sum += a[" in line["text"] for line in listing["lines"])


def test_a_prefix_ends_at_a_slash(moved):
    home = moved.path.parent
    assert annotate(moved.path, "multiply", f"--source-map={home}/ol={home}/new/..")["notes"] != []


@pytest.mark.parametrize("width", [60, 100, 200])
def test_text_fits_and_has_arrows(recording, width):
    text = wavelens("annotate", recording.path, "multiply", env={**os.environ, "COLUMNS": str(width)}).stdout
    assert max(map(len, text.split("\n"))) <= width
    assert "loop at nests.c" in text and "┌" in text and "└" in text and "█" in text and "mulss" in text


def test_its_share_is_the_reports(recording):
    share = 100 * own_time(recording, "multiply") / sum(recording.stacks().values())
    assert f"{share:.1f}% of all" in wavelens("annotate", recording.path, "multiply").stdout
    assert annotate(recording.path, "multiply", "--metric", "samples")["metrics"][0]["name"] == "samples"


def test_with_no_function_it_is_the_hottest(recording):
    hottest = max(("multiply", "norms"), key=lambda name: time_of(annotate(recording.path, name)))
    assert annotate(cwd=recording.path.parent)["function"] == annotate(recording.path)["function"] == hottest


def test_csv_and_sql_agree(recording):
    text = wavelens("annotate", recording.path, "multiply", "--format", "csv").stdout
    rows = [row for row in csv.DictReader(text.splitlines()) if row["cpu_time"] != "0"]
    assert rows and [
        (int(row["address"]), row["text"], int(row["line"]), int(row["cpu_time"])) for row in rows
    ] == [
        tuple(row.values())
        for row in recording.query(
            "select address, text, line, sum(value) from instructions "
            "where function = 'multiply' and metric = 'cpu_time' group by 1 order by 1"
        )
    ]


def test_loops_are_nodes_of_the_top_down_tree(recording):
    def names(*flags):
        text = wavelens("report", recording.path, "--view", "top-down", "--format", "csv", *flags).stdout
        return {row["function"]: int(row["inclusive"]) for row in csv.DictReader(text.splitlines())}

    [terms] = [loop for loop in annotate(recording.path, "multiply")["loops"] if loop["name"] == TERMS]
    assert names()[TERMS] == time_of(terms)
    assert names()["multiply"] == names("--no-loops")["multiply"]
    assert TERMS not in names("--no-loops")


def test_loops_follow_their_function_in_sql(recording):
    inlined = line_of("// norms: rows inlined")
    stack = recording.value(f"select min(stack) from frames where function = 'loop at nests.c:{inlined}'")
    rows = recording.query(f"select * from frames where stack = {stack}")
    assert [row["depth"] for row in rows] == list(range(len(rows)))
    assert [(row["kind"], row["is_leaf"]) for row in rows[-6:]] == [
        ("native", 0), ("loop", 0), ("native", 0), ("loop", 0), ("inline", 1), ("loop", 0),
    ]  # fmt: skip
    assert [row["line"] for row in rows[-5::2]] == [
        line_of("// main: rounds"),
        line_of("// norms: rows"),
        inlined,
    ]
    for row in rows:
        assert recording.query(f"select * from frames where stack = {stack} and depth = {row['depth']}") == [
            row
        ]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["nowhere"], 1, "no machine code named 'nowhere'"),
        (["multiply", "--module", "nowhere"], 1, "in a module named"),
        (["multiply", "--metric", "nonsense"], 1, "Choose from: cpu_time"),
        (["multiply", "--source-map", "old"], 2, "OLD=NEW"),
        (["multiply", "--source-dir", "/no/such"], 2, "is not a directory"),
    ],
)
def test_bad_input(recording, arguments, status, words):
    assert words in wavelens("annotate", recording.path, *arguments, status=status).stderr


def test_bad_binaries(tmp_path):
    assert "is not linked" in wavelens("annotate", build(NESTS, "-c"), "multiply", status=1).stderr
    assert "no function named" in wavelens("annotate", build(NESTS, "-s"), "multiply", status=1).stderr
    assert "several functions match" in wavelens("annotate", build(NESTS), "i", status=1).stderr
    (tmp_path / "cut").write_bytes(build(NESTS).read_bytes()[:3000])
    assert "no function named" in wavelens("annotate", tmp_path / "cut", "multiply", status=1).stderr
