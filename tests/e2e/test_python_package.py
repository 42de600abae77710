"""The package in python/, installed by pip."""

import importlib.util
import os
import shutil
import sys

import pytest

from support.product import ROOT, WAVELENS, record, run

SCRIPT = ROOT / "tests/e2e/probes/annotated.py"
MS = 1_000_000


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    for module in ("pip", "setuptools", "wheel"):
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"{module} is not installed")
    home = tmp_path_factory.mktemp("package")
    source = shutil.copytree(ROOT / "python", home / "source")  # the build writes there
    assert (
        run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", home / "venv").returncode
        == 0
    )
    interpreter = home / "venv/bin/python"
    result = run(interpreter, "-m", "pip", "install", "--no-build-isolation", "--no-index", source)
    assert result.returncode == 0, result.stderr
    shutil.rmtree(source)
    return interpreter


@pytest.fixture(scope="module")
def recording(python, tmp_path_factory):
    return record(tmp_path_factory.mktemp("recording"), python, SCRIPT)


def evaluate(python, code, **options):
    environment = {**os.environ, "PATH": str(WAVELENS.parent)}
    result = run(python, "-c", f"import wavelens\n{code}", env=environment, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_the_package_has_its_types_and_the_commands_version(python):
    code = "import importlib.metadata as m\n"
    code += "print(m.version('wavelens'), wavelens.__version__, *m.files('wavelens'))"
    installed, declared, *files = evaluate(python, code).split()
    assert installed == declared == run(WAVELENS, "--version").stdout.split()[-1]
    assert "wavelens/py.typed" in files


def test_outside_wavelens_it_does_nothing(python):
    code = "import sys\nprint(wavelens.is_active(), wavelens.region(len) is len, 'ctypes' in sys.modules)"
    assert evaluate(python, code) == "False True False"


def test_decorated_functions_behave_as_they_do_alone(python, recording):
    alone = run(python, SCRIPT)
    assert (alone.returncode, alone.stderr) == (0, "")
    assert recording.result.stdout == alone.stdout
    assert recording.result.stderr.startswith("wavelens: ")


def test_regions_cover_only_the_time_that_their_function_runs(recording):
    rows = recording.query(
        "select name, count(*) n, sum(dur) ns from spans where category = 'region' group by 1"
    )
    counts, times = ({row["name"]: row[column] for row in rows} for column in ("n", "ns"))
    expected = {"plain": 1, "named": 1, "Model.make": 1, "numbers": 4, "task": 4, "in_thread": 1, "short": 1}
    assert {name: counts[name] for name in expected} == expected
    assert max(times[name] for name in ("numbers", "task", "stream")) < 80 * MS
    assert 50 * MS <= times["short"] < 390 * MS <= times["long"]
    assert recording.value("select count(*) from losses where source = 'api'") == 0


def test_marks_counters_names_and_pauses(recording):
    assert recording.value("select name from spans where category = 'mark'") == "done \\udcff"
    assert recording.value("select value from counters where name = 'progress'") == 3
    assert (
        recording.value("select t.name from spans s join tracks t on t.id = track where s.name = 'in_thread'")
        == "wörker"
    )


def test_query_gives_rows(python, recording):
    sql = "-- a comment\\nselect name, 1.5 x, null y from spans where name = 'plain'"
    expected = "[{'name': 'plain', 'x': 1.5, 'y': None}]"
    assert evaluate(python, f'print(wavelens.query("{sql}", "{recording.path}"))') == expected
    assert evaluate(python, f'print(wavelens.query("{sql}"))', cwd=recording.path.parent) == expected


def test_query_gives_a_data_frame(python, recording):
    if importlib.util.find_spec("pandas") is None:
        pytest.skip("pandas is not installed")
    code = "for name in ('numbers', 'absent'):\n"
    code += "  frame = wavelens.query_frame(f\"select name, dur from spans where name = '{name}'\")\n"
    code += "  print(frame.shape, *frame.columns)"
    assert evaluate(python, code, cwd=recording.path.parent) == "(4, 2) name dur\n(0, 2) name dur"


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("'select * from nowhere'", "nowhere"),
        ("'select 1', 'absent.wl'", "absent.wl"),
        ("'select 1', command='no-such-command'", "on PATH"),
    ],
)
def test_a_failed_query_says_why(python, recording, arguments, words):
    code = f"try: wavelens.query({arguments})\nexcept wavelens.QueryError as error: print(error)"
    assert words in evaluate(python, code, cwd=recording.path.parent)


def test_callables_keep_their_state_and_bad_values_raise_nothing(python, tmp_path):
    script = SCRIPT.with_name("callables.py")
    assert run(python, script).returncode == 0
    recording = record(tmp_path, python, script)
    rows = recording.query("select name, count(*) n from spans where category = 'region' group by 1")
    once = dict.fromkeys(("counted", "model", "method", "partial"), 1)
    assert {row["name"]: row["n"] for row in rows} == {"cached": 2, **once}
    assert recording.query("select value from counters where name = 'loss'") == [{"value": 7}]


def test_endless_recursion_raises_what_it_does_alone(python, tmp_path):
    script = "import wavelens\n@wavelens.region\ndef dive(): dive()\n"
    script += "try: dive()\nexcept RecursionError: print('caught')"
    assert record(tmp_path, python, "-c", script).result.stdout == "caught\n"
