"""`instrument`, and the copies that it writes."""

import json
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import time

import pytest

from support.mpi import each_mpi
from support.product import ROOT, WAVELENS, Recording, record, run, wavelens
from support.programs import build, require

APP = "tests/e2e/instrument/app.c"
LLD = "-fuse-ld=lld"
BUILDS = {
    "pie": ("gcc", "-fPIE", "-pie"),
    "fixed": ("gcc", "-fno-pie", "-no-pie"),
    "relro": ("gcc", "-Wl,-z,relro,-z,now,-z,pack-relative-relocs"),
    "stripped": ("gcc", "-s", "-rdynamic"),
    "no-id": ("gcc", "-Wl,--build-id=none"),
    "big-array": ("gcc", "-DBIG_ARRAY"),
    "lld": ("clang", LLD, "-Wl,-z,now,--build-id"),
    "lld-fixed": ("clang", LLD, "-fno-pie", "-no-pie"),
}


def built(source, compiler, *flags):
    if LLD in flags:
        require("ld.lld")
    return build(source, *flags, compiler=compiler)


def part(name, compiler="gcc", *flags):
    flags = ("-shared", "-fPIC", f"-DPART={name}", f"-Wl,-soname,lib{name}.so", *flags)
    return built("tests/e2e/instrument/part.c", compiler, *flags)


def instrument(original, copy, *flags):
    wavelens("instrument", "-o", copy, *flags, original)
    return copy


def refusal(*arguments, status=1):
    """Its cause. There must be a remedy too."""
    cause, _ = wavelens("instrument", *arguments, status=status).stderr.splitlines()
    return cause


def only_recording(directory):
    [path] = directory.glob("*.wl")
    return Recording(path)


def calls(recording):
    report = json.loads(wavelens("report", recording.path, "--view", "calls", "--format", "json").stdout)
    return {row["function"]: row["calls"] for row in report["rows"]}


def outcome(result):
    return result.returncode, result.stdout, result.stderr


def wait_until_finished(recording):
    deadline = time.monotonic() + 20
    while "unfinished" in recording.losses():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("how", BUILDS.values(), ids=BUILDS)
def test_a_copy_behaves_as_its_original_and_records_itself(tmp_path, how):
    original = built(APP, *how)
    copy = instrument(original, tmp_path / "app")

    def inherit_oddities():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})

    words = ("another name", "describe", "", "a b")
    alone, recorded = (
        run(*words, executable=file, input="typed", cwd=tmp_path, preexec_fn=inherit_oddities)
        for file in (original, copy)
    )
    assert outcome(recorded) == outcome(alone)
    assert alone.stdout.startswith("preinit\nconstructor\nname app\nword another name\n")

    recording = only_recording(tmp_path)
    assert (calls(recording)["step"], calls(recording)["main"]) == (1000, 1)
    assert recording.query("select distinct module from traced_functions") == [{"module": "app"}]
    assert recording.value("select value from facts where key = 'exit_code'") == "3"
    assert "unfinished" not in recording.losses()
    before, after = (run("readelf", "--notes", "--syms", "--wide", file) for file in (original, copy))
    assert outcome(after) == outcome(before)
    assert copy.stat().st_blocks * 512 < original.stat().st_size + 100_000


def test_the_selection_and_the_place_are_built_in(tmp_path):
    place = tmp_path / "out/100%% of %p.wl"
    copy = instrument(build(APP), tmp_path / "a [copy]", "--trace", "step|never", "--record-to", place)
    moved = copy.rename(tmp_path / "moved (1).x")
    with subprocess.Popen([moved, "pid"], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.read().split()[-1] == str(process.pid)
    recording = Recording(tmp_path / f"out/100% of {process.pid}.wl")
    rows = recording.query("select function, calls from traced_functions order by 1")
    assert rows == [{"function": "never_called", "calls": 0}, {"function": "step", "calls": 1000}]


def test_a_debug_file_still_matches(tmp_path):
    original = shutil.copy(build(APP), tmp_path / "stripped")
    run("objcopy", "--only-keep-debug", original, tmp_path / "app.debug")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/app.debug", original)
    assert run(instrument(original, tmp_path / "app", "--trace", "^step$"), cwd=tmp_path).returncode == 0
    sql = "select distinct function, file from spans join frames using (stack) where depth = 0"
    assert only_recording(tmp_path).query(sql) == [{"function": "step", "file": str(ROOT / APP)}]


@pytest.mark.parametrize(("ending", "status"), [("_exit", 5), ("killed", -signal.SIGTERM)])
def test_an_abrupt_end_is_passed_on_and_loses_no_call(tmp_path, ending, status):
    assert run(instrument(build(APP), tmp_path / "app"), ending, cwd=tmp_path).returncode == status
    wait_until_finished(only_recording(tmp_path))
    assert calls(only_recording(tmp_path))["step"] == 1000


def test_children_and_execs_share_the_recorder(tmp_path):
    result = run(instrument(build(APP), tmp_path / "app"), "family", cwd=tmp_path)
    assert outcome(result) == (0, "preinit\nconstructor\n" * 3, "")
    assert calls(only_recording(tmp_path))["step"] == 3000


def test_the_copy_does_not_wait_for_a_child_that_outlives_it(tmp_path):
    copy = instrument(build(APP), tmp_path / "app")
    with subprocess.Popen([copy, "daemon"], stdin=subprocess.PIPE, cwd=tmp_path) as process:
        assert process.wait(timeout=20) == 0
    wait_until_finished(only_recording(tmp_path))
    assert calls(only_recording(tmp_path))["step"] == 1001


def test_under_record_there_is_no_second_recorder(tmp_path):
    copy = instrument(build(APP), tmp_path / "app")
    record(tmp_path, copy, flags=("--trace", "^step$"), cwd=tmp_path)
    assert calls(only_recording(tmp_path)) == {"step": 1000}


@pytest.mark.parametrize("way", ["loader", "script"])
def test_other_ways_to_start_a_program_keep_its_arguments(tmp_path, way):
    copy = instrument(build(APP), tmp_path / "app")
    (script := tmp_path / "script").write_text(f"#!{copy} describe\n")
    script.chmod(0o755)
    command = (script, "x") if way == "script" else ("/lib64/ld-linux-x86-64.so.2", copy, "describe", "x")
    words = re.findall("word (.*)", run(*command, cwd=tmp_path).stdout)
    assert words == [str(copy), "describe", *([str(script)] if way == "script" else []), "x"]
    assert calls(only_recording(tmp_path))["step"] == 1000


@each_mpi
def test_ranks_share_one_recording(tmp_path, mpi):
    copy = instrument(mpi.build("tests/e2e/instrument/rank.c"), tmp_path / "rank", "--trace", "^step$")
    assert outcome(run(*mpi.launcher(2), copy, cwd=tmp_path)) == (0, "", "")
    recording = only_recording(tmp_path)
    sql = "select rank, count(*) n from spans where name in ('step', 'MPI_Barrier') group by 1"
    assert recording.query(sql) == [{"rank": 0, "n": 101}, {"rank": 1, "n": 201}]
    assert recording.query("select calls from traced_functions") == [{"calls": 300}]


def linked_app(directory):
    program = build(APP, "-DWITH_PARTS", part("first"), part("second"), "-Wl,-rpath,$ORIGIN")
    return shutil.copy(program, directory / "linked")


@pytest.mark.parametrize("how", [("gcc",), ("clang", LLD, "-Wl,-z,now")], ids=["gcc", "lld"])
def test_a_linked_library_records_itself_alone(tmp_path, how):
    program = linked_app(tmp_path)
    shutil.copy(part("first", *how), tmp_path / "libfirst.so")
    shutil.copy(part("second"), tmp_path / "libsecond.so")
    alone = run(program, "describe", cwd=tmp_path)
    instrument(part("first", *how), tmp_path / "libfirst.so", "--trace", "_step|_run|_construct")
    assert outcome(run(program, "describe", cwd=tmp_path)) == outcome(alone)
    assert calls(only_recording(tmp_path)) == {"first_construct": 1, "first_run": 1, "first_step": 10}


@pytest.mark.parametrize("has_program", [False, True])
def test_files_that_meet_keep_their_own_selections(tmp_path, has_program):
    program = linked_app(tmp_path)
    if has_program:
        program = instrument(program, tmp_path / "app", "--trace", "^step$")
    instrument(part("first"), tmp_path / "libfirst.so", "--trace", "_run")
    instrument(part("second"), tmp_path / "libsecond.so", "--trace", "_step")
    assert run(program, cwd=tmp_path).stderr == ""
    expected = {"first_run": 1, "second_step": 20} | ({"step": 1000} if has_program else {})
    assert calls(only_recording(tmp_path)) == expected


def test_libraries_that_are_opened_in_mid_run_record_every_thread_and_child(tmp_path):
    first = instrument(part("first"), tmp_path / "libfirst.so", "--trace", "_step")
    second = instrument(part("second"), tmp_path / "libsecond.so", "--trace", "_run")
    result = run(sys.executable, ROOT / "tests/e2e/instrument/host.py", first, second, cwd=tmp_path)
    assert outcome(result) == (4, "library\n" * 3, "")
    assert calls(only_recording(tmp_path)) == {"first_step": 11_111, "second_run": 1}


def test_a_library_that_started_the_recording_is_traced_each_time_that_it_is_opened(tmp_path):
    def library(name):
        return build("tests/e2e/trace/library.c", "-shared", "-fPIC", f"-DNAME={name}")

    copy = instrument(library("t_step"), tmp_path / "libstep.so", "--trace", "t_step")
    assert run(build("tests/e2e/trace/loader.c", library("t_other")), copy, cwd=tmp_path).returncode == 0
    assert calls(only_recording(tmp_path)) == {"t_step": 33}


@pytest.mark.parametrize("trouble", ["removed", "unwritable"])
@pytest.mark.parametrize("has_program", [False, True])
def test_a_copy_that_cannot_record_still_runs_and_says_so_once(tmp_path, trouble, has_program):
    home = tmp_path / "installation"
    (home / "bin").mkdir(parents=True)
    (home / "lib").symlink_to(WAVELENS.parents[1] / "lib")
    command = shutil.copy(WAVELENS, home / "bin")
    program = linked_app(tmp_path)
    copies = {"libfirst.so": part("first"), "libsecond.so": part("second")}
    for name, original in copies.items():
        shutil.copy(original, tmp_path / name)
    alone = run(program, "describe", cwd=tmp_path)
    if has_program:
        copies["linked"] = program.rename(tmp_path / "original")
    place = "/dev/null/run.wl" if trouble == "unwritable" else "run.wl"
    for name, original in copies.items():
        assert (
            run(command, "instrument", "-o", tmp_path / name, "--record-to", place, original).returncode == 0
        )
    if trouble == "removed":
        shutil.rmtree(home)

    result = run(program, "describe", cwd=tmp_path)
    assert outcome(result)[:2] == outcome(alone)[:2]
    [cause, _] = result.stderr.splitlines()
    assert "not recorded" in cause
    assert (str(command) if trouble == "removed" else place) in cause
    assert list(tmp_path.glob("*.wl")) == []


def test_a_recording_is_replaced_only_if_that_was_asked_for(tmp_path):
    keeping = instrument(build(APP), tmp_path / "keeping", "--record-to", "run.wl")
    replacing = instrument(build(APP), tmp_path / "replacing", "--record-to", "run.wl", "--replace")
    assert run(keeping, cwd=tmp_path).stderr == ""
    assert "already holds a recording" in run(keeping, "family", cwd=tmp_path).stderr
    assert calls(only_recording(tmp_path))["step"] == 1000
    assert run(replacing, "family", cwd=tmp_path).stderr == ""
    assert calls(only_recording(tmp_path))["step"] == 3000


def test_the_original_is_never_written_to(tmp_path):
    original = shutil.copy(build(APP), tmp_path / "app")
    os.link(original, tmp_path / "hard")
    (tmp_path / "soft").symlink_to("app")
    for name in ("app", "hard", "soft"):
        assert "would replace the original" in refusal("-o", tmp_path / name, original, status=2)
    assert original.read_bytes() == build(APP).read_bytes()


def test_the_copy_comes_whole_and_with_the_mode_of_the_original(tmp_path):
    original = shutil.copy(build(APP), tmp_path / "app")
    original.chmod(0o750)
    (copy := tmp_path / "copy").write_text("old")
    limited = run("sh", "-c", 'ulimit -f 8; exec "$@"', "-", WAVELENS, "instrument", "-o", copy, original)
    assert (limited.returncode, copy.read_text()) == (1, "old")
    assert instrument(original, copy).stat().st_mode & 0o7777 == 0o750
    assert sorted(os.listdir(tmp_path)) == ["app", "copy"]


def changed(offset, value):
    image = bytearray(build(APP).read_bytes())
    image[offset : offset + len(value)] = value
    return image


UNFIT = {
    "script": (lambda: b"#!/bin/sh\n", "is a script"),
    "empty": (lambda: b"", "not an ELF file"),
    "static": (lambda: build(APP, "-static").read_bytes(), "linked statically"),
    "static-pie": (lambda: build(APP, "-static-pie").read_bytes(), "linked statically"),
    "musl": (lambda: build(APP, compiler="musl-gcc").read_bytes(), "another C library"),
    "object": (lambda: build(APP, "-c").read_bytes(), "neither a program nor"),
    "aarch64": (lambda: changed(18, struct.pack("H", 183)), "another architecture"),
    "cut-header": (lambda: build(APP).read_bytes()[:40], "cut short"),
    "cut-code": (lambda: build(APP).read_bytes()[:5000], "cut short"),
    "cut-end": (lambda: build(APP).read_bytes()[:-1], "cut short"),
    "wild-table": (lambda: changed(32, struct.pack("q", -8)), "malformed"),
}


@pytest.mark.parametrize(("make", "cause"), UNFIT.values(), ids=UNFIT)
def test_an_unfit_file_is_refused(tmp_path, make, cause):
    (tmp_path / "file").write_bytes(make())
    assert cause in refusal("-o", tmp_path / "copy", tmp_path / "file")
    assert os.listdir(tmp_path) == ["file"]


def test_a_setuid_file_and_a_copy_are_refused(tmp_path):
    original = shutil.copy(build(APP), tmp_path / "app")
    assert "instrumented already" in refusal(
        "-o", tmp_path / "twice", instrument(original, tmp_path / "copy")
    )
    original.chmod(0o4700)
    assert "setuid" in refusal("-o", tmp_path / "copy", original)


def test_a_pattern_that_matches_nothing_is_refused_with_near_names(tmp_path):
    flags = ("--trace", "step", "--trace", "^never_caled$")
    message = wavelens("instrument", "-o", tmp_path / "copy", *flags, build(APP), status=1).stderr
    assert "'^never_caled$'" in message
    assert "never_called" in message
    assert "leave out" in refusal("-o", tmp_path / "copy", "--trace-exclude", ".", build(APP))
    assert os.listdir(tmp_path) == []


def test_a_link_is_not_written_through(tmp_path):
    (tmp_path / "shared").write_text("someone else's")
    (tmp_path / "link").symlink_to("shared")
    result = wavelens("instrument", "-o", tmp_path / "link", part("first"), status=2)
    assert "is a link to shared" in result.stderr
    assert (tmp_path / "shared").read_text() == "someone else's"


def test_a_run_straight_after_a_kill_replaces_its_recording(tmp_path):
    original = build("tests/e2e/trace/busy.c", f"-I{ROOT / 'include'}")
    copy = instrument(original, tmp_path / "busy", "--trace", "t_tiny", "--record-to", "run.wl", "--replace")
    result = run("sh", "-c", f"{copy} 5 killed 2>/dev/null; {copy} 7", cwd=tmp_path)
    assert "not recorded" not in result.stderr
    assert calls(only_recording(tmp_path)) == {"t_tiny": 7}


def test_a_copy_away_from_its_libraries_gets_a_warning(tmp_path):
    original = build("tests/e2e/trace/own_backtrace.c", "-Wl,-rpath,$ORIGIN/lib")
    assert "$ORIGIN" in wavelens("instrument", "-o", tmp_path / "copy", original).stderr
