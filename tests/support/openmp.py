"""Builds programs for GCC's OpenMP runtime, which is wrapped, and for LLVM's, which has OMPT."""

import os
from pathlib import Path

import pytest

from support.product import run
from support.programs import build, require

# Threads that sleep when they wait can outnumber the cores.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}

# For a test that takes `compiler`.
each_runtime = pytest.mark.parametrize("compiler", ["gcc", "clang"], ids=["libgomp", "libomp"])


def environment(**variables):
    return os.environ | PASSIVE | variables


def library_of(compiler):
    require(compiler)
    name = "libomp.so.5" if compiler == "clang" else "libgomp.so.1"
    path = Path(run(compiler, f"-print-file-name={name}").stdout.strip())
    if not path.is_absolute():
        pytest.skip(f"{name} is not installed")
    return path.resolve()


def build_openmp(source, compiler, *flags):
    library_of(compiler)
    return build(source, "-fopenmp", "-fno-optimize-sibling-calls", *flags, compiler=compiler)


def counts_of(recording):
    """How often each construct ran, by its name."""
    counts = {}
    if recording.query("select 1 from metrics where name = 'openmp_count'"):
        for path, count in recording.stacks("openmp_count").items():
            name = path[-1].strip("[]")
            counts[name] = counts.get(name, 0) + count
    return counts
