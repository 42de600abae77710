"""Python, sampled at any moment of its changing its own frames."""

import pytest

from hazards.harness import EVERYTHING, Trial
from support.modes import PERF
from support.product import ROOT, cpu_under
from support.pythons import VERSIONS, python

SCRIPT = ROOT / "tests/hazards/programs/restless.py"
TRACED = ("--trace", ".", "--trace-module", r"\.py$")


@pytest.mark.parametrize("extras", [(), EVERYTHING, TRACED], ids=["plain", "everything", "traced"])
@pytest.mark.parametrize("version", VERSIONS)
def test_frames_that_come_and_go(version, extras, tmp_path):
    profile = Trial(tmp_path, PERF, 20_000, extras).compare(python(version), "-W", "ignore", SCRIPT, "0.6")
    in_main = {path: ns for path, ns in profile.stacks.items() if "through_native_code" in path}
    assert cpu_under(in_main, "one_round") > 0.99 * cpu_under(in_main) > 0
    assert [path for path in in_main if "recurse" in path and "Finalised.__del__" not in path] == []


def test_a_subinterpreter(tmp_path):
    inner = "def inside(): sum(range(9**7))\ninside()"
    code = f"from concurrent import interpreters; interpreters.create().exec({inner!r})"
    profile = Trial(tmp_path, PERF, None).compare(python("3.14"), "-c", code)
    profile.expect_whole("<module> Interpreter.exec <module> inside")
