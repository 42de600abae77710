"""Exact calls of Python functions."""

import pytest

from support.calls import nesting
from support.product import ROOT, record
from support.programs import build
from support.pythons import VERSIONS, python

SCRIPT = ROOT / "tests/e2e/trace/functions.py"
CALLS = {
    (None, "t_main"): 1,
    ("t_main", "t_recurse"): 1,
    ("t_recurse", "t_recurse"): 900,
    ("t_recurse", "t_leaf"): 1,
    ("t_main", "t_catch"): 10,
    ("t_catch", "t_raise"): 10,
    ("t_catch", "t_leaf"): 10,
    ("t_main", "t_leaf"): 10,
    ("t_main", "t_generate"): 3,
    ("t_generate", "t_leaf"): 2,
    (None, "Worker.t_thread"): 3,
    ("Worker.t_thread", "t_leaf"): 300,
}


def trace(directory, *interpreter, flags=()):
    library = build("tests/e2e/trace/library.c", "-shared", "-fPIC", "-DNAME=t_native")
    recording = record(
        directory, *interpreter, SCRIPT, library, flags=("--trace", r"(^|\.)t_[a-z]+$", *flags)
    )
    assert recording.result.stdout == "None None\n"
    return recording


@pytest.mark.parametrize("version", [*VERSIONS, "system"])
def test_python_and_native_calls_nest(tmp_path, version):
    recording = trace(tmp_path, python(version), "-X", "dev", flags=("--trace-module", "functions|library"))
    assert nesting(recording) == CALLS | {("t_main", "t_native"): 6}
    assert recording.query(
        "select distinct file, line, kind from spans join frames using (stack) where name = 't_leaf'"
    ) == [{"file": str(SCRIPT), "line": 6, "kind": "python"}]
    assert "trace" not in recording.losses()


@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_python_has_tracks_of_its_own_when_the_interpreter_is_traced(tmp_path, version):
    pairs = nesting(trace(tmp_path, python(version), flags=("--trace", "^Py_RunMain$|^PyEval_EvalCode$")))
    assert {pair: count for pair, count in pairs.items() if pair in CALLS} == CALLS
    assert pairs["PyEval_EvalCode", "t_native"] == 6


def test_no_python_leaves_its_functions_out(tmp_path):
    flags = ("--no-python", "--trace-module", "functions|library")
    assert nesting(trace(tmp_path, python("system"), flags=flags)) == {(None, "t_native"): 6}
