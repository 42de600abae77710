"""Finding, combining and caching other tools' files."""

import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.product import Recording, record, wavelens


def write_rank(path, rank, dur=10):
    event = {"ph": "X", "name": f"work{rank}", "ts": 0, "dur": dur, "pid": 1, "tid": 1}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": [event]}))
    return path


def folded(*words, **options):
    return wavelens("export", *words, "--format", "folded", **options).stdout


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/wavelens/imports"


def test_files_and_folders_of_ranks_are_one_run(tmp_path):
    files = [write_rank(tmp_path / f"node{rank // 2}/{9 - rank}.json", rank) for rank in range(4)]
    (tmp_path / "notes.txt").write_text("step 1\nstep 2\n")
    whole = "".join(f"work{rank} 10000\n" for rank in range(4))
    assert folded(tmp_path) == folded(*files) == folded(files[0], tmp_path, files[1]) == whole
    assert folded(tmp_path, "--rank", "0,2-3") == whole.replace("work1 10000\n", "")
    assert "4 threads in 4 processes" in wavelens("report", *files).stdout
    assert (
        wavelens("query", *files, "select sum(rank) from spans", "--format", "csv").stdout.split()[1] == "6"
    )


def test_ranks_that_are_absent_or_misspelt(tmp_path):
    path = write_rank(tmp_path / "a.json", 5)
    assert "no rank 6" in wavelens("report", path, "--rank", "5,6", status=1).stderr
    for bad in ("", "x", "3-1", "1-2-3", "-1", "99999999999"):
        assert "--rank" in wavelens("report", path, f"--rank={bad}", status=2).stderr


def test_a_second_format_in_a_folder_is_not_counted_twice(tmp_path):
    write_rank(tmp_path / "a.json", 0)
    (tmp_path / "a.folded").write_text("main;work0 10000\n")
    assert Recording(tmp_path).query("select name from metrics") == [{"name": "wall_time"}]
    assert "again: a.folded" in wavelens("report", tmp_path).stdout
    assert "again: a.folded" in wavelens("query", tmp_path, "select 1").stderr


def test_copies_of_one_run_are_skipped_or_reported(tmp_path):
    path = write_rank(tmp_path / "a.json", 0)
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert folded(tmp_path) == "work0 10000\n"
    write_rank(tmp_path / "b.json", 1)
    assert "twice" not in wavelens("query", tmp_path, "select 1").stderr
    write_rank(tmp_path / "c.json", 1)
    assert "counted twice" in wavelens("query", tmp_path, "select 1").stderr


def test_ranks_that_were_killed_early_are_reported(tmp_path):
    write_rank(tmp_path / "0.json", 0)
    (tmp_path / "1.json").touch()
    (tmp_path / "2.json").write_text('{"schemaVer')
    (tmp_path / "job.err").touch()
    losses = Recording(tmp_path).losses()
    assert "1.json" in losses and "2.json" in losses and "job.err" not in losses


def test_a_cut_rank_keeps_its_place_in_time(tmp_path):
    events = [{"ph": "X", "name": "a", "ts": 5, "dur": 1}]
    text = json.dumps({"traceEvents": events, "baseTimeNanoseconds": 10**18})
    (tmp_path / "0.json").write_text(text[: text.index("]")])
    (tmp_path / "1.json").write_text(text)
    assert Recording(tmp_path).query("select ts from spans") == [{"ts": 0}] * 2


def test_folded_fractions_are_reported(tmp_path):
    (tmp_path / "a").write_text("a;b 1.0\na;c 0.4\n")
    assert Recording(tmp_path / "a").value("select count from losses where reason like '%rounded'") == 1


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"hello\n",
        b"loss is 3\n",
        b"a;b 1 2\na;c 3 4\n",
        b'{"a": 1}',
        b"\x1f\x8b\x08junk",
        bytes(range(256)),
    ],
)
def test_an_unknown_file_gets_the_list_of_formats(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    for path in (tmp_path / "file", tmp_path):
        complaint = wavelens("report", path, status=1).stderr
        assert all(name in complaint for name in ("rocpd", "Perfetto", "HPCToolkit", "Chrome", "folded"))


def test_what_cannot_be_opened_says_why(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in wavelens("report", tmp_path / "pipe", status=1).stderr
    (tmp_path / "empty.json").write_text('{"traceEvents": []}')
    assert "no events in empty.json" in wavelens("report", tmp_path / "empty.json", status=1).stderr
    both = record(tmp_path, "true").path, write_rank(tmp_path / "a.json", 0)
    for operands in (both, both[::-1]):
        assert "Name it alone" in wavelens("report", *operands, status=2).stderr


def test_an_export_does_not_replace_its_input(tmp_path):
    path = write_rank(tmp_path / "a.json", 0)
    folded(tmp_path, "-o", path, status=1)
    assert folded(path) == "work0 10000\n"


def test_what_the_files_lack_is_not_shown_as_zero(tmp_path):
    path = write_rank(tmp_path / "a.json", 0)
    assert "CPU time" not in wavelens("report", path).stdout
    assert "Choose from: wall_time" in wavelens("report", path, "--metric", "cpu_time", status=1).stderr


def test_a_second_open_uses_the_cache_until_the_file_changes(tmp_path, cache):
    path = write_rank(tmp_path / "a.json", 0)
    folded(path)
    [stream] = cache.glob("*/process*")
    made = stream.stat()
    assert folded(path) == "work0 10000\n"
    assert (stream.stat().st_ino, stream.stat().st_mtime_ns) == (made.st_ino, made.st_mtime_ns)
    before = path.stat()
    write_rank(path, 0, dur=20)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert folded(path) == "work0 20000\n"
    assert len(list(cache.iterdir())) == 1


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 30)])
def test_a_damaged_cache_changes_no_result(tmp_path, cache, harm):
    files = [write_rank(tmp_path / f"{rank}.json", rank) for rank in range(2)]
    whole = folded(*files)
    harm(next(cache.glob("*/process*")))
    assert folded(*files) == whole


def test_no_cache_changes_no_result(tmp_path, monkeypatch):
    path = write_rank(tmp_path / "a.json", 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert folded(path) == "work0 10000\n"
    assert (tmp_path / f"wavelens-imports-{os.geteuid()}").stat().st_mode & 0o777 == 0o700


@pytest.mark.usefixtures("cache")
def test_many_first_opens_at_once(tmp_path):
    path = write_rank(tmp_path / "a.json", 0)
    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda _: folded(path), range(32))) == {"work0 10000\n"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_folded_stacks_however_they_were_saved(tmp_path, encoding, ending):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    (tmp_path / "stacks").write_bytes(f"{mark}a;b c 3{ending}{ending}a;😀 4{ending}a;b c 5".encode(encoding))
    assert Recording(tmp_path / "stacks").stacks("samples") == {("a", "b c"): 8, ("a", "😀"): 4}
