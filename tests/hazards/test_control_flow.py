"""Exceptions, jumps, coroutines, cancellation, and waits that must not be interrupted."""

from hazards.harness import WORK_MS, program


def test_exceptions(trial):
    profile = trial.compare(program("exceptions.cpp"))
    profile.expect("throw_often(void*)", 2 * WORK_MS)
    profile.expect("main throw_past_work() in_destructor()")
    profile.expect("main in_catch()")
    assert profile.ms("throw_past_work() in_catch()") == 0


def test_long_jumps(trial):
    profile = trial.compare(program("long_jumps.c"))
    profile.expect("main jump_often")
    profile.expect("main after_jumps")
    assert profile.ms("descend after_jumps") == 0


def test_switching_contexts(trial):
    profile = trial.compare(program("contexts.c"))
    profile.expect("first in_first")
    profile.expect("second in_second")
    assert profile.ms("main first") == profile.ms("first second") == profile.ms("second first") == 0


def test_cancelling_threads(trial):
    profile = trial.compare(program("cancel_threads.c"))
    profile.expect("wait_for_ever before_cancel")
    profile.expect("wait_for_ever clean_up in_cleanup")


def test_waits_are_never_interrupted(trial):
    profile = trial.compare(program("no_retry.c"))
    profile.expect("main work_and_wait", 2 * WORK_MS)
