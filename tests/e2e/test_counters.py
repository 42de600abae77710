"""Counters over time, and the discarding of old data."""

import json
import subprocess
import time

import pytest

from support.product import WAVELENS, Recording, cpu_under, record, wavelens
from support.programs import build


@pytest.fixture(scope="module")
def planted():
    return build("tests/e2e/counting/planted.c")


def peaks(recording, kind):
    """The highest value of each counter, for each track of a kind."""
    by_track = {}
    for row in recording.query(
        "select track, counters.name, max(value) as peak from counters join tracks on id = track "
        f"where kind = '{kind}' group by 1, 2"
    ):
        by_track.setdefault(row["track"], {})[row["name"]] = row["peak"]
    return list(by_track.values())


def test_a_process_s_counters_agree_with_its_own_account(tmp_path, planted):
    recording = record(tmp_path, planted, "fault", "write", "nap", "send", "spin", cwd=tmp_path)
    own = json.loads(recording.result.stdout)
    process = max(peaks(recording, "process"), key=lambda counters: counters["minor_faults_total"])
    assert process["minor_faults_total"] == pytest.approx(own["faults"], abs=100)
    assert process["voluntary_context_switches_total"] == pytest.approx(own["switches"], abs=20)
    assert process["disk_write_bytes_total"] == pytest.approx(own["written"], abs=65536)
    assert 18000 * 4096 < process["rss_bytes"] < 18000 * 4096 + 20e6
    busy = recording.value(
        "select sum(value / 100 * lapse) from (select value, ts - lag(ts, 1, 0) over (order by ts) as lapse "
        "from counters where name = 'cpu_percent' "
        "and track = (select min(id) from tracks where kind = 'process'))"
    )
    assert busy == pytest.approx(cpu_under(recording.stacks()), rel=0.25)

    [host] = peaks(recording, "host")
    assert host["host_network_sent_bytes_total:lo"] >= 5e6
    assert host["host_cpu_percent"] > 10
    assert "in 2 processes" in recording.result.stderr


def test_an_exec_does_not_count_the_past_twice(tmp_path, planted):
    recording = record(tmp_path, planted, "fault", "nap", "exec", "nap")
    faults = sorted(counters["minor_faults_total"] for counters in peaks(recording, "process"))
    assert faults[0] < 4000 and 18000 < faults[-1] < 19000 and faults[-2] < 4000


def test_counters_can_be_left_out(tmp_path, planted):
    assert (
        record(tmp_path, planted, "nap", flags=["--no-counters"]).value("select count(*) from counters") == 0
    )


def test_keep_last_discards_the_old_and_can_be_read_meanwhile(tmp_path, planted):
    path = tmp_path / "run.wl"
    script = f"{planted} fault; exec {planted} {'spin ' * 16}"
    command = [WAVELENS, "record", "-q", "-o", path, "--keep-last", "2", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as recorder:
        time.sleep(1)
        while recorder.poll() is None:
            assert "damage" not in wavelens("report", path, "--view", "threads").stdout
            assert len(list(path.glob("*.wlstream"))) < 25
            time.sleep(0.2)
    recording = Recording(path)
    facts = {row["key"]: row["value"] for row in recording.query("select * from facts")}
    assert facts["exit_code"] == "0" and "spin" in facts["command"]
    discarded, wall = int(facts["discarded_until_ns"]), int(facts["wall_ns"])
    assert 2e9 < wall - discarded < 3.7e9
    first = recording.value("select min(ts) from samples where metric = 'cpu_time'")
    assert discarded - 0.1e9 < first < discarded + 0.2e9
    assert recording.value("select count(*) from tracks where kind = 'process'") == 1
    assert len(list(path.glob("process-*"))) > 1
    assert (
        recording.value("select group_concat(source) from losses where source != 'unwinder'") == "keep-last"
    )
    assert "were discarded" in wavelens("report", path).stdout
