"""The checks of the code."""

import json
import sys

import pytest

from support.product import ROOT, run
from support.programs import require


@pytest.mark.parametrize(
    "user, header, complaint",
    [
        ("model/a.cpp", "format/vocabulary.hpp", ""),
        ("format/a.cpp", "model/run.hpp", "later layer"),
        ("runtime/a.cpp", "base/file.hpp", "not safe in injected code"),
        ("elsewhere/a.cpp", "base/file.hpp", "outside the known layers"),
    ],
)
def test_the_layering_check(tmp_path, user, header, complaint):
    (tmp_path / user).parent.mkdir()
    (tmp_path / user).write_text(f'#include "{header}"\n')
    result = run(sys.executable, ROOT / "scripts/check_layers.py", tmp_path)
    assert complaint in result.stderr
    assert (result.returncode == 0) == (complaint == "")


def test_a_fault_in_a_batch_of_files_is_reported_of_its_own_file(tmp_path):
    require("clang-tidy", "clang")
    files = [tmp_path / f"{name}.cpp" for name in ("a", "b", "c")]
    for file in files:
        file.write_text(f"int* {file.stem} = {0 if file.stem == 'b' else 'nullptr'};\n")
    commands = [{"file": str(file), "command": f"c++ -std=c++20 -o x.o -c {file}"} for file in files]
    (tmp_path / "compile_commands.json").write_text(json.dumps(commands))
    result = run(sys.executable, ROOT / "scripts/tidy.py", tmp_path, *files)
    assert result.returncode == 1
    assert "b.cpp:1:10: error: use nullptr" in result.stdout and "2 of 3 files are clean" in result.stdout
