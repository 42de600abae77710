"""Runs clang-tidy on files in parallel, skipping those that passed before with the same input.

usage: tidy.py BUILD_DIRECTORY FILE...
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# For the programs that tests and benchmarks compile by themselves.
INCLUDES = ["-Iinclude", "-Isrc", "-isystem", sysconfig.get_path("include")]
PLAIN_FLAGS = {".c": ["-std=gnu17", *INCLUDES], ".cpp": ["-std=c++20", *INCLUDES]}


def build_flags(build: Path) -> dict[Path, list[str]]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        kept = words[1 : words.index("-o")]
        flags[Path(entry["file"])] = [word for word in kept if not word.startswith("-W")]
    return flags


def fingerprint(file: Path, flags: list[str], version: bytes) -> str:
    """Covers every included file with its comments, since a comment can silence a check."""
    text = subprocess.run(["clang", "-E", "-C", "-dD", *flags, file], capture_output=True).stdout
    settings = [folder / ".clang-tidy" for folder in file.parents]
    return hashlib.sha256(
        version + text + b"".join(s.read_bytes() for s in settings if s.exists())
    ).hexdigest()


def check(file: Path, flags: list[str], passed: Path, version: bytes) -> bool:
    stamp = passed / fingerprint(file, flags, version)
    if stamp.exists():
        return True
    result = subprocess.run(["clang-tidy", "--quiet", file, "--", *flags], capture_output=True, text=True)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path, files: list[Path]) -> int:
    known = build_flags(build)
    passed = build / "tidy-passed"
    passed.mkdir(exist_ok=True)
    version = subprocess.check_output(["clang-tidy", "--version"])
    # A probe that is turned off has no vendor headers to be checked against.
    nvtx_flags = known.get(Path("src/probes/nvtx/probe.cpp").resolve())
    for file in files:
        if nvtx_flags is not None and file.parent.match("tests/e2e/nvtx"):
            known[file] = [
                *PLAIN_FLAGS[file.suffix],
                "-isystem",
                nvtx_flags[nvtx_flags.index("-isystem") + 1],
            ]
    unbuilt = [
        file
        for file in files
        if file not in known and ("src/probes" in file.as_posix() or file.parent.name == "nvtx")
    ]
    for file in unbuilt:
        print(f"clang-tidy: skipped {file}, which is not built here")

    def passes(file: Path) -> bool:
        return check(file, known.get(file, PLAIN_FLAGS[file.suffix]), passed, version)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, (file for file in files if file not in unbuilt)))
    print(f"clang-tidy: {results.count(True)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(name).resolve() for name in sys.argv[2:]]))
