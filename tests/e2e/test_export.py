import resource
import shutil
import subprocess

import pytest

from e2e.reading import recordings
from support.product import WAVELENS, wavelens

odd_names = recordings.odd_names
workload = recordings.workload


def export(path, *flags, **options):
    return wavelens("export", path, "--format", "folded", *flags, **options)


def test_folded_agrees_with_sql(workload):
    names = {}
    for row in workload.query(
        "select stack, function from frames where kind != 'loop' order by stack, depth"
    ):
        names.setdefault(row["stack"], []).append(row["function"])
    expected = {}
    for row in workload.query("select stack, value from samples where metric = 'cpu_time'"):
        path = ";".join(names[row["stack"]])
        expected[path] = expected.get(path, 0) + row["value"]
    lines = export(workload.path).stdout.splitlines()
    assert sorted(lines) == sorted(f"{path} {value}" for path, value in expected.items())
    assert any(";main;" + "descend;" * 500 + "spin;churn " in line for line in lines)


def test_a_file_gets_what_stdout_does(workload, tmp_path):
    (tmp_path / "out").write_text("older and longer\n" * 100_000)
    assert export(workload.path, "-o", tmp_path / "out").stdout == ""
    assert (
        (tmp_path / "out").read_text()
        == export(workload.path, "-o", "-").stdout
        == export(workload.path).stdout
    )


def test_filters_apply(workload):
    lines = export(workload.path, "--name", "descend").stdout.splitlines()
    assert lines == [line for line in export(workload.path).stdout.splitlines() if "descend" in line]


def test_odd_names_cannot_break_lines_or_paths(odd_names):
    under_main = {path[path.index("main") + 1] for path in odd_names.stacks() if "main" in path[:-1]}
    assert {"<script>'a:b'</script>", "red\\x1b[31m\\xff"} <= under_main


def test_no_file_of_the_recording_is_overwritten(workload, tmp_path):
    copy = shutil.copytree(workload.path, tmp_path / "copy.wl")
    before = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}
    (tmp_path / "soft").symlink_to(next(copy.glob("*.wlstream")))
    (tmp_path / "hard").hardlink_to(next(copy.glob("names/*")))
    for target in [*before, tmp_path / "soft", tmp_path / "hard", copy / "new.wlstream", copy]:
        export(copy, "-o", target, status=1)
    assert {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()} == before


def test_a_failed_export_leaves_the_old_file(workload, tmp_path):
    (tmp_path / "out").write_text("kept")
    assert (
        "no metric 'nope'"
        in export(workload.path, "-o", tmp_path / "out", "--metric", "nope", status=1).stderr
    )
    assert (tmp_path / "out").read_text() == "kept"
    assert "folded" in wavelens("export", workload.path, status=2).stderr


def test_a_file_that_cannot_be_written_is_an_error(workload, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert "No space left" in export(workload.path, "-o", "/dev/full", status=1).stderr
    assert "cannot create" in export(workload.path, "-o", tmp_path / "absent/out", status=1).stderr
    assert (
        "ulimit -f"
        in export(workload.path, "-o", tmp_path / "out", preexec_fn=limit_file_size, status=1).stderr
    )


@pytest.mark.parametrize("words", [["report"], ["export", "--format=folded"], ["query", "select 1"]])
def test_a_full_disk_on_stdout_is_an_error(workload, words):
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [WAVELENS, words[0], workload.path, *words[1:]],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            timeout=60,
        )
    assert result.returncode == 1
    assert "No space left" in result.stderr
