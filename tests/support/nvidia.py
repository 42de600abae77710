"""What the tests that need an NVIDIA GPU share."""

import importlib.util
import shutil

import pytest

from support.product import run
from support.programs import build

needs_gpu = pytest.mark.skipif(
    shutil.which("nvidia-smi") is None or run("nvidia-smi", "-L").returncode != 0, reason="no NVIDIA GPU"
)
WORK = "spans where category in ('kernel', 'copy', 'memset')"


def needs(module):
    return pytest.mark.skipif(importlib.util.find_spec(module) is None, reason=f"{module} is not installed")


def build_cuda(source, *flags):
    return build(source, *flags, defaults=("-O2", "-g", "-arch=native"))


def below(function):
    return f"stack in (select stack from frames where function like '{function}%')"


def count(recording, category, *functions):
    conditions = " and ".join([f"category = '{category}'", *map(below, functions)])
    return recording.value(f"select count(*) from spans where {conditions}")


def assert_all_work_is_attributed(recording):
    paths = f"frames where stack in (select stack from {WORK})"
    roots = recording.query(f"select distinct function, module from {paths} and depth = 0")
    assert all(root["function"] == "_start" or root["module"] == "libc.so.6" for root in roots)
    assert recording.value(f"select count(*) from {WORK} and stack is null") == 0
    assert recording.value(f"select count(*) from {WORK}") == recording.value(
        f"select count(*) from links where to_span in (select id from {WORK})"
    )
    earliest = (
        "select min(b.ts - a.ts) from links join spans a on a.id = from_span join spans b on b.id = to_span "
        "where b.category in ('kernel', 'copy', 'memset')"
    )
    assert recording.value(earliest) >= 0
    assert recording.query("select reason from losses where source in ('cuda', 'opencl', 'ring')") == []
