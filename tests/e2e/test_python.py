"""Python frames, from every supported build of CPython."""

import os
import shutil

import pytest

from support.modes import MODES
from support.product import ROOT, cpu_under, record, wavelens
from support.programs import build
from support.pythons import VERSIONS, python, setting

SCRIPTS = ROOT / "tests/e2e/python"
# A quarter of it must be more than the 32 ms of kernel time that can move to a later function.
WORK_NS = 150_000_000

# Each call path, and how often it does the work. No Python frame may be missing from within one.
PLANTED = {
    "<module> main Model.__init__ spin": 1,
    "<module> main Model.step Model.step.<locals>.inner spin": 1,
    "Thread._bootstrap Thread._bootstrap_inner Thread.run in_thread spin": 2,
    "Handle._run in_loop in_task spin": 1,
    "<module> main in_generator spin": 1,
    "<module> main größe_測定 spin": 1,
    "BaseProcess._bootstrap BaseProcess.run in_forked_child spin": 1,
    "spawn_main _main BaseProcess._bootstrap BaseProcess.run in_spawned_child spin": 1,
    "<module> main call_back called_back work native_work": 1,
    "native_thread on_native_thread spin": 1,
    "<module> main " + "recurse " * 601 + "spin": 1,
}
# The parts of asyncio and of libc that are in C.
NATIVE_GLUE = ("task_", "TaskStepMethWrapper", "_asyncio", "Py_")


def environment(version, directory):
    flags = ("-shared", "-fPIC", "-fno-optimize-sibling-calls", "-I" + setting(version, "INCLUDEPY"))
    shutil.copy(build("tests/e2e/python/extension.c", *flags), directory / "extension.so")
    return {**os.environ, "PYTHONPATH": str(directory), "PYTHONDONTWRITEBYTECODE": "1"}


def time_under(stacks, calls):
    def text(path):
        return " ".join(name for name in path if not name.startswith(NATIVE_GLUE))

    return sum(ns for path, ns in stacks.items() if f" {calls} " in f" {text(path)} ")


def line_of(script, mark):
    lines = (SCRIPTS / script).read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if line.endswith(mark))


def check_planted(recording, tolerance=0.25):
    stacks = recording.stacks()
    found = {calls[-80:]: time_under(stacks, calls) / WORK_NS for calls in PLANTED}
    assert found == {calls[-80:]: pytest.approx(times, rel=tolerance) for calls, times in PLANTED.items()}
    assert recording.query(
        "select distinct kind, file, line, module from frames where function = 'Model.step.<locals>.inner'"
    ) == [
        {
            "kind": "python",
            "file": str(SCRIPTS / "planted.py"),
            "line": line_of("planted.py", "marked line"),
            "module": "planted.py",
        }
    ]
    assert "Python" not in recording.losses()
    return stacks


@pytest.mark.parametrize("version", [*VERSIONS, "system"])
def test_every_version_gives_the_planted_paths(version, tmp_path):
    env = environment(version, tmp_path)
    stacks = check_planted(record(tmp_path, python(version), SCRIPTS / "planted.py", env=env))
    assert [path for path in stacks if "spin" in path and "_PyEval_EvalFrameDefault" in path] == []


@pytest.mark.parametrize("version", ["3.10", "3.12", "3.14t"])
def test_a_shared_library_that_is_loaded_late(version, tmp_path):
    prefix = python(version).parents[1]
    env = {
        **environment(version, tmp_path),
        "PYTHONHOME": str(prefix),
        "SPAWNED_PYTHON": str(python(version)),
    }
    library = prefix / f"lib/libpython{version}.so.1.0"
    check_planted(
        record(tmp_path, build("tests/e2e/python/embedder.c"), library, SCRIPTS / "planted.py", env=env)
    )


@pytest.mark.parametrize("mode", MODES[1:], ids=str)
def test_every_way_of_sampling(mode, tmp_path):
    script = shutil.copy(SCRIPTS / "generated.py", tmp_path)
    stacks = mode.record(tmp_path, python("system"), script, flags=("-F", "10000")).stacks()
    for letter in "abcde":
        assert time_under(stacks, f"<module> run long_{letter}") == pytest.approx(50e6, rel=0.4)


@pytest.mark.parametrize("version", ["3.10", "3.14"])
def test_code_that_takes_the_place_of_other_code_keeps_its_own_name(version, tmp_path):
    stacks = record(tmp_path, python(version), SCRIPTS / "generated.py", flags=("-F", "10000")).stacks()
    assert len({name for path in stacks for name in path if name.startswith("brief_")}) > 2500
    for letter in "abcde":
        assert cpu_under(stacks, f"long_{letter}") == pytest.approx(50e6, rel=0.15)


@pytest.mark.parametrize("version", VERSIONS)
def test_numpy_appears_under_the_line_that_called_it(version, tmp_path):
    recording = record(tmp_path, python(version), SCRIPTS / "arrays.py")

    def lines_above(condition):
        return recording.query(
            "select distinct caller.line from samples join frames caller using (stack) "
            "join frames callee using (stack) where metric = 'cpu_time' and caller.function = 'analyse' "
            f"and callee.depth > caller.depth and callee.module like '_multiarray_umath%' and {condition}"
        )

    assert lines_above("callee.function like '%sort%'") == [{"line": line_of("arrays.py", "sorts")}]
    assert lines_above("callee.function like 'DOUBLE_sin%'") == [
        {"line": line_of("arrays.py", "takes sines")}
    ]


def test_the_interpreter_can_be_unfolded(tmp_path):
    recording = record(tmp_path, python("3.13"), SCRIPTS / "generated.py")
    lines = wavelens("export", recording.path, "--format", "folded", "--python-internals").stdout.split("\n")
    paths = [line for line in lines if "long_a" in line]
    assert paths
    assert all(";_PyEval_EvalFrameDefault;<module>;run;long_a" in path for path in paths)
    pairs = "frames a join frames b on b.stack = a.stack and b.depth = a.depth + 1"
    callers = f"select distinct a.kind from {pairs} where b.kind = 'python' and a.kind = 'inline'"
    assert wavelens(
        "query", recording.path, callers, "--python-internals", "--format", "csv"
    ).stdout.split() == ["kind"]


@pytest.mark.parametrize("version, words", [("3.9", "Python older than 3.10"), ("3.15", "Python 3.15")])
def test_an_unknown_version_gives_native_stacks_and_says_so(version, words, tmp_path):
    recording = record(tmp_path, python(version), "-c", "print(sum(i for i in range(3_000_000)))")
    assert recording.result.stdout == "4499998500000\n"
    assert words in " ".join(recording.result.stderr.split())
    assert recording.value("select count(*) from frames where kind = 'python'") == 0
    assert cpu_under(recording.stacks(), "Py_BytesMain") > 20e6


def test_python_frames_can_be_turned_off(tmp_path):
    recording = record(tmp_path, python("system"), SCRIPTS / "generated.py", flags=("--no-python",))
    assert recording.value("select count(*) from frames where kind = 'python'") == 0


@pytest.mark.parametrize("flags, is_kept", [((), True), (("--no-source",), False)])
def test_hot_source_is_kept_unless_forbidden(flags, is_kept, tmp_path):
    recording = record(tmp_path, python("system"), SCRIPTS / "generated.py", flags=flags)
    recording.stacks()
    assert bool(list(recording.path.glob("names/py-*"))) == is_kept


@pytest.mark.parametrize("version", ["3.10", "3.12"])
def test_scripts_that_take_each_others_place_keep_their_own_files(version, tmp_path):
    work = "end = time.thread_time() + 0.02\nwhile time.thread_time() < end: sum(range(999))\n"
    for number in range(10, 30):
        (tmp_path / f"step{number}.py").write_text("import time\n" + work)
    code = "import runpy\nfor n in range(10, 30): runpy.run_path(f'step{n}.py')"
    recording = record(tmp_path, python(version), "-c", code, cwd=tmp_path)
    assert recording.value("select count(distinct file) from frames where module like 'step%'") == 20


def test_a_library_is_not_folded_for_its_name(tmp_path):
    library = shutil.copy(
        build(
            "tests/hazards/programs/plugin.c",
            "-shared",
            "-fPIC",
            "-std=gnu2x",
            "-DNAME=own",
            "-DSTEPS=50000000",
        ),
        tmp_path / "libpython_bridge.so",
    )
    recording = record(
        tmp_path, python("system"), "-c", f"import ctypes; ctypes.CDLL({str(library)!r}).enter(1)"
    )
    assert cpu_under(recording.stacks(), "own") > 0
