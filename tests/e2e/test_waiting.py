"""Waiting and runnable time, held against what the program itself measured."""

import pytest

from support.attaching import attached, running, tell, wait_until_reading
from support.modes import MODES, PERF, UNPRIVILEGED
from support.product import ROOT, Recording, cpu_under, is_whole, record, wavelens
from support.programs import build
from support.pythons import VERSIONS, python

FRAME_POINTERS = ("-fomit-frame-pointer", "-fno-omit-frame-pointer")
CALLERS = {
    "long_sleep": ("main",),
    "short_sleep": ("main",),
    "many_sleeps": ("main",),
    "on_mutex": ("worker",),
    "in_epoll": ("worker",),
    "odd_frames": ("worker",),
}


def waits(*flags):
    return build("tests/e2e/waiting/waits.c", "-fno-optimize-sibling-calls", *flags)


def time_by_thread(recording, *metrics):
    rows = recording.query(
        f"select tid, sum(value) as ns from samples where metric in {(*metrics, '')} group by tid"
    )
    return {f"thread-{row['tid']}": row["ns"] for row in rows}


def check_waits(recording, output):
    truth = {name: int(ns) for name, ns in map(str.split, output.splitlines())}
    stacks = recording.stacks("wait_time")
    assert {name: cpu_under(stacks, name) for name in CALLERS} == pytest.approx(
        {name: truth[name] for name in CALLERS}, rel=0.05
    )
    for name, callers in CALLERS.items():
        expected = (*callers, "measure", name)
        for path in (path for path in stacks if name in path):
            assert path[path.index(name) - len(expected) + 1 : path.index(name) + 1] == expected
    assert cpu_under(stacks, "leave_return_addresses") + cpu_under(stacks, "returned_early") < 20e6
    assert {path.count("with_array") for path in stacks if "over_stale_calls" in path} == {1}
    assert sum(ns for path, ns in stacks.items() if is_whole(path)) > 0.99 * cpu_under(stacks)

    walls = {name: ns for name, ns in truth.items() if name.startswith("thread-")}
    found = time_by_thread(recording, "cpu_time", "wait_time", "runnable_time")
    assert {name: found[name] for name in walls} == pytest.approx(walls, rel=0.05)


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("frames", FRAME_POINTERS)
def test_planted_waits(mode, frames, tmp_path):
    recording = mode.record(tmp_path, waits(frames))
    check_waits(recording, recording.result.stdout)


@pytest.mark.parametrize("flags", [("-static",), ("-O0",)], ids=str)
def test_planted_waits_in_other_builds(flags, tmp_path):
    recording = record(tmp_path, waits(*flags))
    check_waits(recording, recording.result.stdout)


@pytest.mark.parametrize("mode", [PERF, UNPRIVILEGED], ids=str)
@pytest.mark.parametrize("frames", FRAME_POINTERS)
def test_planted_waits_when_attached(mode, frames, tmp_path):
    with running(*mode.prefix, waits(frames), "on request") as program:
        wait_until_reading(program)
        with attached(tmp_path, program.pid, mode=mode) as recording:
            tell(program)
            output = "".join(program.stdout.readline() for _ in range(len(CALLERS) + 1))
        program.stdin.close()
        assert program.wait(10) == 0
    check_waits(recording, output)


def test_time_in_the_queue_is_not_waiting(tmp_path):
    recording = record(tmp_path, build("tests/e2e/waiting/crowd.c"))
    runnable = cpu_under(recording.stacks("runnable_time"), "crowded")
    assert runnable > 0.9 * 3 * 2 * 300e6
    assert cpu_under(recording.stacks("wait_time"), "crowded") < 0.02 * runnable
    assert cpu_under(recording.stacks("wait_time"), "main") > 0.9 * 3 * 300e6


def test_short_threads_in_a_queue_are_not_waiting(tmp_path):
    recording = record(tmp_path, build("tests/e2e/waiting/crowd.c"), "brief")
    waited, runnable = (
        recording.value(f"select sum(value) from samples where metric = '{metric}' and tid != pid")
        for metric in ("wait_time", "runnable_time")
    )
    assert 160e6 < waited < 0.15 * runnable


def test_threads_that_wait_to_the_end_have_all_their_time(tmp_path):
    code = "from threading import *; [Thread(target=Event().wait).start() for _ in range(300)]; input()"
    with running(python("system"), "-c", code) as program:
        wait_until_reading(program)
        wavelens("record", "-o", tmp_path / "run.wl", "-p", program.pid, "--duration", "1.5")
    ends = "select max(ts) last from samples where metric = 'wait_time' group by tid"
    assert Recording(tmp_path / "run.wl").query(
        f"select count(*) n, min(last) > 1.49e9 late from ({ends})"
    ) == [{"n": 301, "late": 1}]


def test_waiting_can_be_turned_off(tmp_path):
    recording = record(tmp_path, "sleep", "0.1", flags=("--no-waiting",))
    assert recording.query("select distinct metric from samples") == [{"metric": "cpu_time"}]


@pytest.mark.parametrize("version", VERSIONS)
def test_waiting_for_the_gil(version, tmp_path):
    recording = record(tmp_path, python(version), ROOT / "tests/e2e/waiting/gil.py")
    stacks = recording.stacks("wait_time")
    for_gil = {path: ns for path, ns in stacks.items() if path[-1] == "[waiting for the GIL]"}
    assert cpu_under(stacks, "rest") - cpu_under(for_gil, "rest") == pytest.approx(300e6, rel=0.05)
    assert cpu_under(stacks, "Thread.join") > 250e6
    if version.endswith("t"):
        assert for_gil == {}
        return
    # Each waits while the other runs, or is in the queue with the GIL in hand.
    assert cpu_under(for_gil, "compete") > 0.8 * 2 * 400e6
    assert cpu_under(for_gil, "compete") > 0.98 * cpu_under(stacks, "compete")
    assert recording.stacks("gil_wait_time") == for_gil


def test_a_process_that_may_not_be_read_still_has_its_totals(tmp_path):
    code = "import ctypes, time; ctypes.CDLL(None).prctl(4, 0); time.sleep(0.4)"
    recording = UNPRIVILEGED.record(tmp_path, python("system"), "-c", code)
    assert recording.stacks("wait_time")[("[stack not readable]",)] == pytest.approx(400e6, rel=0.05)
    assert "may not read" in recording.losses()


def test_a_thread_that_only_waits_has_the_name_that_it_took(tmp_path):
    recording = record(tmp_path, build("tests/e2e/waiting/named.c"), flags=("-F", "1"))
    names = recording.query("select name from tracks where kind = 'thread' order by tid")
    assert {row["name"] for row in names} == {"named", "idler"}
