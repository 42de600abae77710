"""Real programs, with every function traced that can be, in their libraries too."""

import re
import shutil
from bisect import bisect
from pathlib import Path

import pytest

from support import workloads
from support.calls import dry_run
from support.product import ROOT, record, run
from support.programs import require


def sqlite3(directory):
    return workloads.sqlite3(directory, 0.01), None


def zstd(directory):
    source = directory / "input"
    source.write_bytes(b"".join(path.read_bytes() for path in sorted(ROOT.glob("src/*/*.cpp"))))
    return ["zstd", "-q", "-f", "-9", "-T2", source, "-o", "output"], directory / "output"


def cpython(directory):
    return ["/usr/bin/python3", "-m", "ast", ROOT / "tests/e2e/test_trace.py"], None


def cc1plus(directory):
    source = (
        "#include <map>\nint count(std::map<int, long>& map, int key) { return map[key] + map.erase(7); }"
    )
    return workloads.cc1plus(directory, source=source), directory / "input.s"


def unwind_entries(path):
    """Those of 16 bytes or more, as ranges: of functions, and of cold parts, which begin inside a frame."""
    text = run("readelf", "--debug-dump=frames-interp,no-follow-links", path).stdout
    rows = re.findall(r" FDE .* pc=(\w+)\.\.(\w+)\n(?: +LOC.*\n(?:\1 (\S+) .*\n)+)?", text)
    entries = [(range(int(low, 16), int(high, 16)), frame in ("", "rsp+8")) for low, high, frame in rows]
    return [
        [code for code, is_whole in entries if len(code) >= 16 and is_whole == wanted]
        for wanted in (True, False)
    ]


def far_jumps(path, functions):
    """Where they lead, in order. Bytes that only look like a jump lead to no code."""
    offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E", run("readelf", "-lW", path).stdout).groups()
    shift, content = int(address, 16) - int(offset, 16), Path(path).read_bytes()
    jump = re.compile(rb"(?:\xE9|\x0F[\x80-\x8F])(?=(....))", re.S)
    return sorted(
        match.end(1) + shift + int.from_bytes(match[1], "little", signed=True)
        for code in functions
        for match in jump.finditer(content, code.start - shift, code.stop - shift)
    )


@pytest.mark.parametrize("workload", [sqlite3, zstd, cpython, cc1plus])
def test_output_is_the_same_and_most_functions_are_traced(tmp_path, workload):
    command, file = workload(tmp_path)
    require(command[0])
    alone = run(*command, cwd=tmp_path)
    expected = file and file.read_bytes()
    if file:
        file.unlink()
    recording = record(tmp_path, *command, flags=("-q", "--trace", "."), cwd=tmp_path)
    assert (recording.result.stdout, recording.result.stderr) == (alone.stdout, alone.stderr)
    assert not file or file.read_bytes() == expected
    assert recording.value("select count(*) from spans where category = 'function'") > 10_000
    assert [
        row
        for row in recording.query("select reason from losses where source = 'trace'")
        if "skipped" not in row["reason"]
    ] == []

    rows = dry_run(shutil.which(command[0]), "--trace", ".")
    for module in {row["module"] for row in rows if re.search("sqlite3|zstd|python|cc1plus", row["module"])}:
        traced = {row["address"] for row in rows if row["module"] == module and row["status"] == "traced"}
        functions, parts = unwind_entries(module)
        patched = [code for code in functions if code.start in traced]
        targets = far_jumps(module, patched)
        their_parts = [
            part for part in parts if bisect(targets, part.start - 1) < bisect(targets, part.stop - 1)
        ]
        share = len(patched) / len(functions)
        of_all = (len(patched) + len(their_parts)) / (len(functions) + len(parts))
        print(
            f"{module}: {share:.1%} of {len(functions)} functions, {of_all:.1%} with their {len(parts)} parts"
        )
        assert min(share, of_all) >= 0.9, module
