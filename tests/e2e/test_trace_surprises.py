"""What a patch, or a replaced return address, could break or miscount."""

import csv

import pytest

from support.calls import CHOSEN, dry_run, library, program, timed, trace, untimed
from support.product import record, run, wavelens
from support.pythons import python

MS = 1_000_000


def longest(recording, name):
    return recording.value(f"select max(dur) from spans where name = '{name}'")


def test_a_handler_may_throw_from_a_fault_in_the_first_instruction(tmp_path):
    recording = trace(tmp_path, program("surprises.cpp", "-fnon-call-exceptions"), "fault")
    assert (recording.result.stdout, timed(recording)) == ("caught\n", {"t_load": 1})


def test_dlopen_sees_its_true_caller_after_a_jump_through_a_pointer(tmp_path):
    plugin = library("in_plugin")
    built = program("surprises.cpp", f"-Wl,--enable-new-dtags,-rpath,{plugin.parent}")
    recording = trace(tmp_path, built, "open", plugin.name)
    assert (recording.result.stdout, timed(recording)) == ("opened\n", {"t_open": 1})


def test_handlers_may_jump_out_of_the_tracer(tmp_path):
    recording = trace(tmp_path, program("surprises.cpp"), "jumps")
    assert timed(recording)["t_count"] == pytest.approx(3_000_000, rel=0.01)
    assert "missing" not in recording.losses()


def test_calls_end_at_an_exec_after_vfork_and_at_setcontext(tmp_path):
    recording = trace(tmp_path, program("surprises.cpp"), "leave")
    assert max(longest(recording, "t_exec"), longest(recording, "t_go_back")) < 190 * MS


def test_throttling_does_not_end_an_outer_call_of_the_same_function(tmp_path):
    built = program("surprises.cpp", "-finstrument-functions")
    recording = trace(tmp_path, built, "walk", flags=(*CHOSEN, "--trace-throttle=20us"))
    assert timed(recording)["t_walk"] + untimed(recording)["t_walk"] == 1_000_001
    assert longest(recording, "t_walk") > 200 * MS


@pytest.mark.parametrize("flags", [(), ("--trace-throttle=20us",)])
def test_a_function_that_was_split_counts_once(tmp_path, flags):
    built = program("surprises.cpp")
    assert "t_split.part" in run("nm", built).stdout
    recording = trace(tmp_path, built, "split", flags=("--trace", "t_split", *flags))
    assert recording.query("select function, calls from traced_functions") == [
        {"function": "t_split", "calls": 1_000_000}
    ]
    assert len(dry_run(built, "--trace", "t_split")) == 1


def test_time_in_a_pause_is_nobodys_own(tmp_path):
    recording = record(tmp_path, program("busy.c"), 1000, "paused", flags=CHOSEN)
    table = wavelens("report", recording.path, "--view", "calls", "--format", "csv").stdout
    [outer] = [row for row in csv.DictReader(table.splitlines()) if row["function"] == "t_outer"]
    assert longest(recording, "t_outer") > 500 * MS
    assert int(outer["self"]) < 250 * MS


def test_openmp_regions_keep_their_places(tmp_path):
    built = program("parallel.c", "-fopenmp")
    text = wavelens("report", trace(tmp_path, built).path, "--view", "openmp").stdout
    assert "t_first" in text
    assert "t_second" in text


def test_another_python_profiler_leaves_a_loss(tmp_path):
    code = "import cProfile\ndef t_work(): pass\nt_work()\nwith cProfile.Profile(): pass"
    assert "another profiler" in trace(tmp_path, python("3.11"), "-c", code).losses()
