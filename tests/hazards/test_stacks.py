"""Stacks that are tiny, deep or wide, and threads that are many."""

import pytest

from hazards.harness import program


def test_nearly_full_small_stack(trial):
    trial.compare(program("small_stack.c", "-Wl,-z,now")).expect("fill_stack near_the_end")


def test_deep_recursion_and_large_frames(trial):
    profile = trial.compare(program("big_stacks.c"))
    profile.expect("main " + "large_frame " * 5 + "under_large_frames")
    profile.expect("main recurse under_deep_stack")
    assert {path.count("recurse") for path in profile.stacks if "under_deep_stack" in path} == {10_000}


@pytest.mark.parametrize(("total", "at_once"), [(10_000, 4), (600, 600)])
def test_many_short_threads(trial, total, at_once):
    profile = trial.compare(program("many_threads.c"), total, at_once)
    profile.expect("last in_last_thread")
    assert (
        profile.recording.value("select count(distinct track) from samples where metric = 'cpu_time'")
        == total + 2
    )
    assert profile.ms("brief") > 0.8 * profile.measured_ms("brief")
    assert any(path[-2:] == ("brief", "[too short to sample]") for path in profile.stacks)
