"""Builds the readers with libFuzzer, ASan and UBSan, and fuzzes each for a while.

The seeds come from tests/formats/makers. What the fuzzer finds is kept in build-fuzz, for the next run.
"""

import argparse
import importlib
import os
import random
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build-fuzz"
READERS = sorted(path.stem for path in (ROOT / "tests/formats/makers").glob("[a-z]*.py"))
SEEDS = 24


def build(readers: list[str]) -> None:
    flags = "-O1 -g -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all"
    settings = {
        "CMAKE_C_COMPILER": "clang",
        "CMAKE_CXX_COMPILER": "clang++",
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_CXX_FLAGS": f"{flags} -D_GLIBCXX_ASSERTIONS",
        "WAVELENS_FUZZ": "ON",
    }
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    subprocess.run(
        ["cmake", "-S", ROOT, "-B", BUILD, "-GNinja", *definitions], check=True, stdout=subprocess.DEVNULL
    )
    subprocess.run(["cmake", "--build", BUILD, "--target", *(f"fuzz_{name}" for name in readers)], check=True)


def write_seeds(reader: str, corpus: Path) -> None:
    maker = importlib.import_module(f"formats.makers.{reader}")
    for seed in range(SEEDS):
        with tempfile.TemporaryDirectory() as directory:
            maker.write(Path(directory), random.Random(seed))
            files = sorted(path for path in Path(directory).rglob("*") if path.is_file())
            parts = [b"\n--next file: %s\n%s" % (path.name.encode(), path.read_bytes()) for path in files]
        (corpus / f"seed-{seed}").write_bytes(b"".join(parts))


def fuzz(reader: str, seconds: int) -> bool:
    corpus = BUILD / "corpus" / reader
    corpus.mkdir(parents=True, exist_ok=True)
    write_seeds(reader, corpus)
    options = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={BUILD}/{reader}-"]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        result = subprocess.run(
            [BUILD / "bin" / f"fuzz_{reader}", *options, corpus],
            env={**os.environ, "TMPDIR": scratch, "XDG_CACHE_HOME": scratch},
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
    ending = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", result.stderr)
    if result.returncode != 0 or ending is None:
        print(f"{reader} FAILED:\n{result.stderr[-6000:]}", flush=True)
        return False
    print(
        f"{reader}: clean after {int(ending[1]):,} inputs, which reached {int(ending[2]):,} edges", flush=True
    )
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help=f"{', '.join(READERS)} (default: all)")
    parser.add_argument("--seconds", type=int, default=120, help="for each (default: 120)")
    arguments = parser.parse_args()
    readers = arguments.readers or READERS
    if unknown := set(readers) - set(READERS):
        parser.error(f"there is no reader {unknown.pop()!r}: choose from {', '.join(READERS)}")
    sys.path.append(str(ROOT / "tests"))
    build(readers)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda reader: fuzz(reader, arguments.seconds), readers))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
