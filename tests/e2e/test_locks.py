"""`--locks` on programs that measure their own waits."""

import signal
import subprocess
import time

import pytest

from e2e.probes.planted import own_frames, paths, printed, program, recorded, under
from support.product import WAVELENS, run

LABELS = {
    "mutex": "[mutex]",
    "rwlock": "[rwlock]",
    "spin": "[spin lock]",
    "condition": "[condition]",
    "barrier": "[barrier]",
}


def run_case(directory, case, window="", **options):
    recording = recorded(directory, f"--locks {window}", program("locks.c"), case, **options)
    return recording, paths(recording, "lock_wait_time"), paths(recording, "lock_blame_time")


def about(ns):
    return pytest.approx(ns, rel=0.05)


def test_every_kind_of_wait_is_charged_to_the_waiter_and_the_holder(tmp_path):
    recording, waits, blames = run_case(tmp_path, "every_kind")
    truth = printed(recording)
    assert len(truth) == 18
    for name, ns in truth.items():
        label = LABELS[name.split("_")[0]]
        own_part = under(
            waits, f"hold_{name}", label
        )  # the last to arrive at a barrier spends time there too
        assert under(waits, "main", name, label) == about(ns), name
        assert under(blames, f"hold_{name}", label) - own_part == about(ns), name
    assert under(blames) == pytest.approx(under(waits), rel=1e-4)
    assert own_frames(recording) == []

    links = recording.query(
        "select w.function waiter, a.name = b.name same_lock, a.tid = b.tid same_thread, b.dur "
        "from links join spans a on a.id = from_span join spans b on b.id = to_span "
        "join frames h on h.stack = a.stack and h.function like 'hold%' "
        "join frames w on w.stack = b.stack and 'hold_' || w.function = h.function where b.category = 'lock'"
    )
    assert {row["waiter"]: row["dur"] for row in links} == {name: about(ns) for name, ns in truth.items()}
    assert {(row["same_lock"], row["same_thread"]) for row in links} == {(1, 0)}


def test_successive_holders_share_the_blame(tmp_path):
    recording, _, blames = run_case(tmp_path, "successive_holders")
    truth = printed(recording)
    assert {name: under(blames, name) for name in truth} == {name: about(ns) for name, ns in truth.items()}


def test_waits_that_time_out_or_are_cancelled(tmp_path):
    recording, waits, blames = run_case(tmp_path, "giving_up")
    truth = printed(recording)
    assert under(waits, "giving_up", "[mutex]") == about(truth["timed_out"])
    assert under(blames, "outlast", "[mutex]") == about(truth["timed_out"])
    assert (
        under(waits, "cancelled")
        == under(blames, "[not signalled]")
        == pytest.approx(truth["cancelled"], rel=0.2)
    )


def test_a_wait_that_never_ends_is_kept(tmp_path):
    _, waits, blames = run_case(tmp_path, "deadlock", status=-signal.SIGKILL)
    assert 250e6 < under(waits, "stuck", "[mutex]") == under(blames, "[never released]") < 1e9


def test_a_passing_reader_is_not_blamed_for_one_that_stays(tmp_path):
    _, waits, blames = run_case(tmp_path, "passing_readers")
    assert under(blames, "second_holder") == about(under(waits, "passing_readers"))
    assert under(blames, "second_holder") > 300e6


def test_an_inner_unlock_of_a_recursive_mutex_is_no_release(tmp_path):
    _, waits, blames = run_case(tmp_path, "recursive")
    assert under(blames, "getter") == 0
    assert under(blames, "recursive") == under(waits) > 200e6


@pytest.mark.parametrize(
    "window, ms, holder",
    [
        ("--delay 0.5", 1000, "long_hold"),
        ("--delay 0.5 --duration 0.4", 400, "[still held]"),
        ("--every 1 --duration 0.3", 600, "long_hold"),
    ],
)
def test_a_window_has_its_part_of_a_longer_wait(tmp_path, window, ms, holder):
    recording, waits, blames = run_case(tmp_path, "long_hold", window)
    assert under(waits, "getter") == under(blames, holder) == pytest.approx(ms * 1e6, rel=0.3)
    assert "paused" not in recording.losses()


def test_a_wait_inside_a_pause_is_left_out(tmp_path):
    recording = recorded(tmp_path, "--locks", program("locks.c"), "pausing")
    assert recording.value("select count(*) from samples where metric like 'lock%'") == 0
    assert recording.value("select count(*) from spans where category = 'lock'") == 0


def test_a_pause_inside_a_wait_is_left_out(tmp_path):
    _, waits, blames = run_case(tmp_path, "pause_in_wait")
    assert under(waits, "getter") == under(blames, "pause_in_wait") == pytest.approx(200e6, rel=0.3)


def test_a_hung_program_shows_its_wait_while_it_runs(tmp_path):
    path = tmp_path / "live.wl"
    command = [WAVELENS, "record", "-q", "-o", path, "--locks", "--", program("locks.c"), "hung"]
    export = [WAVELENS, "export", path, "--format", "folded", "--metric", "lock_wait_time"]
    with subprocess.Popen(command, stdin=subprocess.PIPE):
        deadline = time.monotonic() + 20
        while "stuck" not in run(*export).stdout:
            assert time.monotonic() < deadline
            time.sleep(0.3)


def test_heavy_contention(tmp_path):
    recording, waits, blames = run_case(tmp_path, "crowd")
    assert under(waits, "contend") == about(printed(recording)["contend"])
    assert under(blames, "contend") == about(under(waits))


@pytest.mark.parametrize("case", ["results", "old_conditions"])
def test_calls_behave_as_they_do_alone(tmp_path, case):
    assert run(program("locks.c"), case).returncode == 0
    recorded(tmp_path, "--locks", program("locks.c"), case, timeout=20)


def test_locks_that_nobody_waits_for_leave_nothing(tmp_path):
    recording = recorded(tmp_path, "--locks", program("locks.c"), "uncontended")
    assert recording.value("select count(*) from samples where metric like 'lock%'") == 0
    assert recording.value("select count(*) from spans where category = 'lock'") == 0
    assert under(recording.stacks(), "uncontended") > 0
    assert own_frames(recording) == []
