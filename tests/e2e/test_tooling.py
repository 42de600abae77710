"""The package, and the checks of the code."""

import json
import re
import sys

import pytest

from support.product import BUILD, ROOT, Recording, cpu_under, run
from support.programs import build, require


def test_the_tarball_runs_from_anywhere_on_its_own_libraries(tmp_path):
    packaging = run(ROOT / "scripts/package.sh", BUILD, tmp_path)
    assert packaging.returncode == 0, packaging.stderr
    home = tmp_path / "some where"
    home.mkdir()
    run("tar", "-xzf", packaging.stdout.strip(), "-C", home, "--strip-components=1", check=True)
    command = home / "bin/wavelens"

    loaded = re.findall(r"(\S+) => (.*) \(", run("ldd", command).stdout)
    assert {name for name, path in loaded if not path.startswith(str(home))} <= {"libc.so.6", "libm.so.6"}
    assert len(loaded) > 5
    assert (
        f"=> {home}/lib/wavelens/http/libcpp-httplib"
        in run("ldd", home / "lib/wavelens/libwavelens_http.so").stdout
    )
    assert not list(home.glob("lib/wavelens/libssl*"))
    busy = build("tests/e2e/accuracy/split.c"), "thirds", "0.2"
    run(command, "record", "-o", tmp_path / "run.wl", "--", *busy, check=True)
    assert "split.c" in run(command, "report", tmp_path / "run.wl", "--view", "lines").stdout
    assert cpu_under(Recording(tmp_path / "run.wl").stacks(), "three") > 0.05e9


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
