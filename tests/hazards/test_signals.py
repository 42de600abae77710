"""Programs with their own use for signals."""

import pytest

from hazards.harness import WORK_MS, program


def test_own_handlers(trial):
    profile = trial.compare(program("own_handlers.c"))
    profile.expect("main with_handlers")
    profile.expect("main fault on_fault in_fault_handler")


def test_own_signals_are_not_lost_among_ours(trial):
    trial.compare(program("raise_often.c")).expect("main raise_often", 2 * WORK_MS)


def test_blocking_and_waiting(trial):
    profile = trial.compare(program("blocked_signals.c"))
    for calls in ("main while_blocked", "waiter in_waiter"):
        profile.expect(calls)
    # Some of the kernel's time for the signals before it may be charged only here.
    profile.expect_whole("main after_waiting")
    assert 0.7 * WORK_MS < profile.ms("after_waiting") < 2 * WORK_MS


@pytest.mark.parametrize("spare_bytes", [1024, 6000, 11_000, 100_000])
def test_alternate_stack(trial, spare_bytes):
    command = "prlimit", "--stack=1000000", program("alternate_stack.c", "-Wl,-z,now"), spare_bytes
    profile = trial.compare(*command)
    profile.expect("main with_alternate_stack")
    profile.expect("main after_overflow")


def test_block_exec_unblock(trial):
    profile = trial.compare(program("block_then_exec.c"), "libc", program("unblock.c"))
    profile.expect("main before_exec")
    profile.expect("main before_unblocking")


@pytest.mark.parametrize("way", ["libc", "raw"])
def test_a_program_without_the_runtime_inherits_no_signal_of_ours(trial, way):
    profile = trial.compare(program("block_then_exec.c"), way, program("unblock.c", "-static"))
    if way == "libc":
        profile.expect("main before_exec")
    else:
        assert profile.stacks[("[sampling signal blocked]",)] / 1e6 == pytest.approx(4 * WORK_MS, rel=0.1)
        profile.expect_loss("kept the sampling signal blocked")
