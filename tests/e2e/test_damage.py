import os
import random
import shutil

import pytest

from e2e.reading import recordings
from e2e.reading.recordings import VIEWS, report
from support.product import WAVELENS, Recording, run, wavelens
from support.programs import require

long_workload = recordings.long_workload

TOTAL = "select coalesce(sum(value), 0) from samples"


@pytest.fixture
def copy(long_workload, tmp_path):
    return Recording(shutil.copytree(long_workload.path, tmp_path / "copy.wl"))


def main_stream(recording):
    return max(recording.path.glob("process-*"), key=lambda path: path.stat().st_size)


def without_privileges(*arguments):
    """Root may read and write anything, unless it gives up its capabilities."""
    prefix = []
    if os.geteuid() == 0:
        require("setpriv")
        prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
    return run(*prefix, WAVELENS, *arguments)


def test_a_cut_stream_keeps_its_start_and_every_output_says_so(copy):
    whole = copy.value(TOTAL)
    stream = main_stream(copy)
    os.truncate(stream, stream.stat().st_size - 5)
    assert whole / 2 < copy.value(TOTAL) <= whole
    assert copy.value("select count(*) from losses where source = 'recording' and remedy is not null") == 2
    for view in VIEWS:
        assert "cut short" in wavelens("report", copy.path, "--view", view).stdout
        assert "cut short" in wavelens("report", copy.path, "--view", view, "--format", "csv").stderr
        assert "cut short" in str(report(copy, view)["losses"])
    assert "cut short" in wavelens("export", copy.path, "--format", "folded").stderr
    assert "cut short" in wavelens("query", copy.path, "select 1").stderr


def test_damage_at_the_start_spares_what_follows(copy):
    last = copy.value("select max(ts) from samples")
    stream = main_stream(copy)
    stream.write_bytes(bytes(40) + stream.read_bytes()[40:])
    assert copy.value("select max(ts) from samples") == last
    assert f"{stream.name} are damaged" in copy.losses()


def test_damage_anywhere_is_shown_and_never_invents_time(copy):
    whole = copy.value(TOTAL)
    originals = {path: path.read_bytes() for path in sorted(copy.path.glob("*.wlstream"))}
    chance = random.Random(1)
    for _ in range(30):
        path, original = chance.choice(list(originals.items()))
        damaged = bytearray(original)
        damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        summary = report(copy, "summary")
        assert summary["total"] <= whole
        assert "damaged" in str(summary["losses"])
        path.write_bytes(original)


def test_a_missing_recorder_stream_costs_only_the_facts(copy):
    stacks = copy.stacks()
    next(copy.path.glob("recorder-*")).unlink()
    assert copy.stacks() == stacks
    assert "recorder's own stream is missing" in copy.losses()
    assert report(copy, "summary")["exit_code"] is None
    assert copy.value("select min(ts) from (select ts from samples union select ts from counters)") == 0


def test_lost_names_are_found_again(copy):
    stacks = copy.stacks()
    shutil.rmtree(copy.path / "names")
    assert {path: value for path, value in copy.stacks().items() if path[-1] == "churn"} == {
        path: value for path, value in stacks.items() if path[-1] == "churn"
    }
    assert list(copy.path.glob("names/*"))


def test_a_read_only_recording_opens_even_unsealed(copy):
    shutil.rmtree(copy.path / "names")
    copy.path.chmod(0o555)
    result = without_privileges("report", copy.path)
    assert result.returncode == 0, result.stderr
    assert "churn" in result.stdout
    assert not (copy.path / "names").exists()


def test_unreadable_files_are_a_loss_and_an_unreadable_recording_an_error(copy):
    main_stream(copy).chmod(0)
    result = without_privileges("query", copy.path, TOTAL)
    assert result.returncode == 0
    assert "cannot be read: Permission denied" in result.stderr
    for path in [*copy.path.glob("*.wlstream"), copy.path]:
        path.chmod(0)
    for mode in (0, 0o700):
        copy.path.chmod(mode)
        result = without_privileges("report", copy.path)
        assert result.returncode == 1
        assert "Permission denied" in result.stderr


def test_what_is_not_a_recording_gets_a_cause_and_a_remedy(copy, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for stream in copy.path.glob("*.wlstream"):
        stream.write_bytes(b"junk" * 100)
    for path, cause in [
        (tmp_path / "absent", "No such file"),
        (tmp_path, "is not a recording"),
        (tmp_path / "fifo", "is not a recording"),
        (main_stream(copy), "the directory that holds it"),
        (copy.path, "nothing readable"),
    ]:
        result = wavelens("report", path, status=1)
        assert cause in result.stderr
        assert len(result.stderr.splitlines()) == 2
