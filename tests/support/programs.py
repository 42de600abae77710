"""Builds the small programs that tests profile."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

from support.product import BUILD, ROOT, is_public, public_directory, run

COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran", ".rs": "rustc", ".cu": "nvcc"}


def require(*tools):
    for tool in tools:
        if shutil.which(tool) is None:
            pytest.skip(f"{tool} is not installed")


def build(source, *flags, compiler=None, defaults=("-O2", "-g", "-pthread")):
    """Compiles a file, given from the repository's root, and returns the result. Results are reused."""
    source = ROOT / source
    compiler = compiler or COMPILERS[source.suffix]
    require(compiler)
    arguments = [compiler, *defaults, str(source), *map(str, flags)]
    inputs = [source, *sorted((ROOT / "tests").glob("**/*.h"))]
    key = hashlib.sha256(repr(arguments).encode() + b"".join(path.read_bytes() for path in inputs))
    home = BUILD if is_public(BUILD / "bin") else public_directory()
    output = home / "test-programs" / key.hexdigest()[:16] / source.stem
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        unfinished = Path(f"{output}-{os.getpid()}")
        result = run(*arguments, "-o", unfinished, cwd=output.parent, timeout=600)
        assert result.returncode == 0, result.stderr
        unfinished.rename(output)
    return output
