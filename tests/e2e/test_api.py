"""The API of include/wavelens/, from C, C++ and Fortran."""

import signal

import pytest

from e2e.probes.planted import own_frames, paths, printed, program, recorded, under
from support.product import ROOT, run
from support.programs import build, require

INCLUDE = ROOT / "include"
MS = 1_000_000
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror")


def spans(recording, category="region"):
    return recording.query(
        f"select name, ts, ts + dur end, dur, tid, pid from spans "
        f"where category = '{category}' order by ts, dur desc"
    )


def names(rows):
    return [row["name"] for row in rows]


def expect_three_steps(recording, mark):
    outer, *steps = spans(recording)[:4]
    assert names([outer, *steps]) == ["outer", "step 0", "step 1", "step 2"]
    [moment] = spans(recording, "mark")
    assert (moment["name"], moment["dur"]) == (mark, 0)
    times = [
        outer["ts"],
        *(time for step in steps for time in (step["ts"], step["end"])),
        moment["ts"],
        outer["end"],
    ]
    assert times == sorted(times)
    values = recording.query("select value from counters where name = 'progress' order by ts")
    assert [row["value"] for row in values] == [0.5, 1.5, 2.5]


def run_case(directory, case, flag="", **options):
    return recorded(directory, flag, program("annotated.c"), case, **options)


@pytest.mark.parametrize(
    "compiler, flags", [("gcc", "-pie"), ("gcc", "-no-pie -fno-pie -D_FORTIFY_SOURCE=2"), ("clang", "-O0 -w")]
)
def test_c(tmp_path, compiler, flags):
    command = program("annotated.c", *flags.split(), compiler=compiler)
    recording = recorded(tmp_path, "", command, "everything")
    expect_three_steps(recording, 'it\'s "done"')
    outer, *_, left_open = spans(recording)
    assert printed(recording) == {"outer": pytest.approx(outer["dur"], rel=0.05), "active": 1}
    assert left_open["name"] == "left open by its thread"
    assert 20 * MS <= left_open["dur"] < 300 * MS
    thread = recording.value(f"select name from tracks where kind = 'thread' and tid = {left_open['tid']}")
    assert thread == "a name longer than the kernel keeps"
    callers = recording.query("select function from spans join frames using (stack) where category = 'mark'")
    assert {"main", "everything"} <= {row["function"] for row in callers}


@pytest.mark.parametrize(
    "compiler, flag",
    [("gcc", "-pie"), ("gcc", "-static"), ("musl-gcc", "-static"), ("gcc", "-DWAVELENS_DISABLE")],
)
def test_a_program_runs_without_wavelens(compiler, flag):
    result = run(program("annotated.c", flag, compiler=compiler), "everything")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "active 0")


def test_a_static_program_runs_under_wavelens(tmp_path):
    assert printed(recorded(tmp_path, "", program("annotated.c", "-static"), "everything"))["active"] == 0


def expect_driver(directory, command):
    assert run(command).returncode == 0
    recording = recorded(directory, "", command)
    expect_three_steps(recording, "done")
    assert recording.value("select name from tracks where kind = 'thread'") == "driver"


def test_cxx(tmp_path):
    expect_driver(tmp_path, program("annotated.cpp", "-std=c++11", *STRICT))


def test_fortran(tmp_path):
    defaults = ("-O2", "-g", "-std=f2008", "-Wall", "-Werror", str(INCLUDE / "wavelens/wavelens.f90"))
    expect_driver(tmp_path, program("annotated.f90", defaults=defaults))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("language, standard, header", [("c", "c89", "h"), ("c++", "c++20", "hpp")])
def test_the_headers_compile_without_warnings(compiler, language, standard, header):
    require(compiler)
    extra = ("-Wold-style-cast", "-Wzero-as-null-pointer-constant") if header == "hpp" else ()
    command = (
        compiler,
        f"-x{language}",
        f"-std={standard}",
        *STRICT,
        *extra,
        f"-I{INCLUDE}",
        "-fsyntax-only",
        "-",
    )
    assert run(*command, input=f"#include <wavelens/wavelens.{header}>\n").stderr == ""


def test_unbalanced_and_odd_regions(tmp_path):
    recording = run_case(tmp_path, "unbalanced")
    long, _, at_exit, in_child = rows = spans(recording)
    assert [name or "" for name in names(rows)] == ["x" * 1024, "", "open at exit", "in child"]
    assert at_exit["dur"] >= 50 * MS
    assert long["pid"] == at_exit["pid"] != in_child["pid"]
    assert in_child["end"] < at_exit["end"]
    assert recording.value("select sum(count) from losses where source = 'api'") == 1


def test_regions_that_are_open_at_a_kill(tmp_path):
    outer, inner = spans(run_case(tmp_path, "killed", status=-signal.SIGKILL))
    assert (outer["name"], inner["name"]) == ("outer", "inner")
    assert 50 * MS <= inner["dur"] <= outer["dur"] < 1000 * MS


def test_no_region_is_lost_when_the_ring_fills(tmp_path):
    recording = run_case(tmp_path, "many")
    rows = recording.query("select name, count(*) n from spans where category = 'region' group by 1")
    assert {row["name"]: row["n"] for row in rows} == {"third": 100_000, "the rest of them": 200_000}
    assert own_frames(recording) == []


def expect_only_recorded_work(recording):
    stacks = recording.stacks()
    assert under(stacks, "recorded_work") == pytest.approx(200 * MS, rel=0.15)
    assert under(stacks, "hidden_work") < 10 * MS
    assert spans(recording, "mark") == []


def test_pause_and_resume(tmp_path):
    recording = run_case(tmp_path, "pausing")
    expect_only_recorded_work(recording)
    [region] = spans(recording)
    assert region["name"] == "across the pause"
    assert region["dur"] >= 200 * MS
    assert "no samples" not in recording.losses()


def test_only_the_chosen_region_is_recorded(tmp_path):
    recording = run_case(tmp_path, "choosing", "--region chosen")
    expect_only_recorded_work(recording)
    assert names(spans(recording)) == ["chosen"] * 3
    assert "entered no region" not in recording.losses()


def test_a_chosen_region_that_is_never_entered_is_a_loss(tmp_path):
    assert "entered no region named 'chsoen'" in run_case(tmp_path, "choosing", "--region chsoen").losses()


def test_the_example_shows_its_flaws(tmp_path):
    command = build("examples/pipeline.cpp", "-std=c++20", f"-I{INCLUDE}")
    recording = recorded(tmp_path, "--locks --io --heap", command)

    def total(metric, function):
        return sum(value for path, value in paths(recording, metric).items() if function in ";".join(path))

    records = 4 * 20 * 2000
    assert names(spans(recording)) == ["batch"] * 80
    assert total("io_calls", "log_result") == 2 * records
    assert total("leak_bytes", "make_record") == pytest.approx(records * (64 * 8 + 24), rel=0.05)
    assert total("lock_blame_time", "log_result") >= 0.9 * total("lock_wait_time", "log_result")
