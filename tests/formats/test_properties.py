"""What holds for every reader, on random files from tests/formats/makers."""

import gzip
import importlib
import random
from pathlib import Path

import pytest

from support.product import Recording, wavelens

READERS = sorted(path.stem for path in (Path(__file__).parent / "makers").glob("[a-z]*.py"))
VIEWS = ["summary", "top-down", "threads", "kernels", "devices", "copies", "gpu-api", "counters", "regions"]

pytestmark = pytest.mark.parametrize("reader", READERS)


def make(reader, directory, seed):
    directory.mkdir()
    expected = importlib.import_module(f"formats.makers.{reader}").write(directory, random.Random(seed))
    return expected, sorted(path for path in directory.rglob("*") if path.is_file())


def answers(path, questions):
    columns = ", ".join(f"({sql}) as c{i}" for i, sql in enumerate(questions))
    return dict(zip(questions, Recording(path).query(f"select {columns}")[0].values(), strict=True))


def assert_read_or_refused(path, view):
    result = wavelens("report", path, "--view", view, status=None)
    assert result.returncode in (0, 1), result.stderr
    if result.returncode == 1:
        cause, remedy, *_ = result.stderr.splitlines()
        assert cause.startswith("wavelens: ") and remedy.strip() and "report it" not in remedy


def test_random_files_give_their_totals(tmp_path, reader):
    for seed in range(12):
        expected, _ = make(reader, tmp_path / str(seed), seed)
        assert answers(tmp_path / str(seed), expected) == expected, f"seed {seed}"


def test_gzip_changes_nothing(tmp_path, reader):
    expected, files = make(reader, tmp_path / "run", 100)
    for file in files:
        content = file.read_bytes()
        file.unlink()
        Path(f"{file}.gz").write_bytes(gzip.compress(content[:99]) + gzip.compress(content[99:]))
    assert answers(tmp_path / "run", expected) == expected


def test_a_cut_file_gives_no_more_than_the_whole(tmp_path, reader):
    rng = random.Random(200)
    _, files = make(reader, tmp_path / "run", 200)
    spans = Recording(tmp_path / "run").value("select count(*) from spans")
    file = max(files, key=lambda path: path.stat().st_size)
    content = file.read_bytes()
    for whole in (content, gzip.compress(content)):
        for length in rng.sample(range(len(whole)), 12):
            file.write_bytes(whole[:length])
            result = wavelens(
                "query", tmp_path / "run", "select count(*) from spans", "--format", "csv", status=None
            )
            assert result.returncode == 1 or int(result.stdout.split()[1]) <= spans, f"{length} bytes"


def test_damage_is_read_or_refused_in_words(tmp_path, reader):
    rng = random.Random(300)
    _, files = make(reader, tmp_path / "run", 300)
    pieces = [b"\0", b"\xff" * 8, b"-", b"9" * 19, b"1e308", b'"', b"\n", b"\x7f"]
    for _ in range(60):
        file = rng.choice(files)
        content = file.read_bytes()
        damaged = bytearray(content)
        for _ in range(rng.randint(1, 4)):
            place, piece = rng.randrange(len(content)), rng.choice([*pieces, rng.randbytes(1)])
            damaged[place : place + rng.choice([1, len(piece), len(piece)])] = piece
        file.write_bytes(damaged)
        assert_read_or_refused(tmp_path / "run", rng.choice(VIEWS))
        file.write_bytes(content)
