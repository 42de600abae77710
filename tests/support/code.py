"""Disassemblers, and programs whose loops are known."""

import json
import os
import re
import shutil

import pytest

from support.product import BUILD, ROOT, wavelens
from support.programs import build

NESTS = "tests/e2e/code/nests.c"


def annotate(*arguments, **options):
    return json.loads(wavelens("annotate", *arguments, "--format", "json", **options).stdout)


def line_of(words):
    [number] = [i for i, line in enumerate((ROOT / NESTS).read_text().split("\n"), 1) if line.endswith(words)]
    return number


def marked_nests(function):
    """Each loop as the lines of those round it and its own."""
    paths = [path.split() for path in re.findall(rf"// {function}: (.*)", (ROOT / NESTS).read_text())]
    return {
        tuple(line_of(f"// {function}: {' '.join(path[: i + 1])}") for i in range(len(path)))
        for path in paths
    }


def found_nests(listing):
    paths = []
    for loop in listing["loops"]:
        paths.append((*(paths[loop["parent"]] if "parent" in loop else ()), loop.get("line")))
    return set(paths)


def nvdisasm():
    found = shutil.which("nvdisasm", path=f"{os.environ['PATH']}:{BUILD}/nvdisasm/bin")
    if found is None:
        pytest.skip("nvdisasm is not installed")
    return found


def with_nvdisasm():
    return {**os.environ, "PATH": f"{os.path.dirname(nvdisasm())}:{os.environ['PATH']}"}


def without_disassemblers():
    if os.path.exists("/usr/local/cuda/bin/nvdisasm") or os.path.exists("/opt/rocm/llvm/bin/llvm-objdump"):
        pytest.skip("a disassembler is installed where it is always found")
    return {**os.environ, "PATH": "/nowhere", "CUDA_HOME": "", "CUDA_PATH": "", "ROCM_PATH": ""}


def cubin(*flags):
    return build(NESTS, *flags, compiler="nvcc", defaults=("-x", "cu", "-arch=sm_90", "-cubin"))


def amd_code_object(gpu, *flags):
    hip = ("-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib")
    return build(NESTS, *flags, compiler="clang-19", defaults=(*hip, f"--offload-arch={gpu}"))
