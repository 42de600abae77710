"""Where exports go, and what happens when they cannot."""

import os
import pty
import resource
import shutil
import subprocess

import pytest

from support.product import WAVELENS, run, wavelens

STREAMED = ["svg", "pprof", "perfetto", "chrome", "kernel-csv", "stats-csv"]
FILES = [*STREAMED, "sqlite", "rocpd"]


@pytest.fixture
def source(runs):
    """It has been imported, so nothing more is written to the cache."""
    runs("ranks").value("select 1")
    return runs("ranks").path


def export(source, form, *flags, status=0, **options):
    result = wavelens("export", source, "--format", form, *flags, status=None, **options)
    if "without OTF2" in result.stderr:
        pytest.skip("wavelens was built without OTF2")
    assert result.returncode == status, result.stderr
    return result


def tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize("form", [*FILES, "otf2"])
def test_an_export_that_runs_out_of_room_leaves_what_was_there(source, tmp_path, form):
    export(source, form, "-o", tmp_path / "out")
    before = tree(tmp_path)
    largest = max(len(content) for content in before.values() if content)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest // 2, largest // 2))

    for name in ("out", "new"):
        assert (
            "cannot write"
            in export(source, form, "-o", tmp_path / name, status=1, preexec_fn=limit_file_size).stderr
        )
    assert tree(tmp_path) == before


@pytest.mark.parametrize("form", [*FILES, "otf2"])
def test_the_input_is_never_overwritten(source, tmp_path, form):
    copy = shutil.copy(source, tmp_path / "copy")
    (tmp_path / "link").symlink_to(copy)
    before = tree(tmp_path)
    for target in (copy, tmp_path / "link", tmp_path):
        export(copy, form, "-o", target, status=1)
    assert tree(tmp_path) == before


@pytest.mark.parametrize("form", STREAMED)
def test_a_pipe_gets_what_a_file_does(source, tmp_path, form):
    export(source, form, "-o", tmp_path / "out")
    for flags in ([], ["-o", "/dev/stdout"]):
        piped = subprocess.run(
            [WAVELENS, "export", source, "--format", form, *flags], capture_output=True, timeout=60
        )
        assert piped.stdout == (tmp_path / "out").read_bytes()


@pytest.mark.parametrize("form", ["pprof", "perfetto", "svg", "html", "sqlite", "rocpd", "otf2"])
def test_a_terminal_gets_no_binary_data(source, form):
    leader, follower = pty.openpty()
    for flags in ([], ["-o", os.ttyname(follower)]):
        command = [WAVELENS, "export", source, "--format", form, *flags]
        result = subprocess.run(command, stdout=follower, stderr=subprocess.PIPE, text=True, timeout=60)
        assert result.returncode == 2 and "Add -o" in result.stderr
    os.close(leader)
    os.close(follower)


@pytest.mark.parametrize("form", ["chrome", "sqlite"])
def test_a_replaced_file_keeps_its_links_and_permissions(source, tmp_path, form):
    (tmp_path / "file:out").write_text("old")
    (tmp_path / "file:out").chmod(0o640)
    (tmp_path / "link").symlink_to("file:out")
    export(source, form, "-o", "link", cwd=tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["file:out", "link"] and (tmp_path / "link").is_symlink()
    assert (tmp_path / "file:out").stat().st_size > 1000 and (
        tmp_path / "file:out"
    ).stat().st_mode & 0o777 == 0o640


def test_otf2_replaces_only_an_archive(source, tmp_path):
    (tmp_path / "out").mkdir()
    export(source, "otf2", "-o", f"{tmp_path}/out/")
    whole = len(tree(tmp_path))
    export(source, "otf2", "-o", tmp_path / "out", "--rank", "1")
    assert len(tree(tmp_path)) < whole and os.listdir(tmp_path) == ["out"]
    for place in ("out/notes.txt", "out/traces/notes.txt"):
        (tmp_path / place).write_text("mine")
        before = tree(tmp_path)
        assert "will not replace" in export(source, "otf2", "-o", tmp_path / "out", status=1).stderr
        assert tree(tmp_path) == before
        (tmp_path / place).unlink()


def test_otf2s_library_is_needed_only_for_otf2(source, tmp_path):
    assert "otf" not in (libraries := run("ldd", WAVELENS).stdout) and "open-trace" not in libraries
    for name in ("libotf2.so.10", "libopen-trace-format2.so.10"):
        (tmp_path / name).write_text("no library")
    broken = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}
    assert "Install OTF2" in export(source, "otf2", "-o", tmp_path / "out", env=broken, status=1).stderr
    export(source, "perfetto", "-o", tmp_path / "out", env=broken)


@pytest.mark.parametrize("form", ["html", "rocpd", "kernel-csv", "stats-csv"])
def test_a_metric_is_refused_where_it_would_do_nothing(source, tmp_path, form):
    assert "--metric" in export(source, form, "--metric", "cycles", "-o", tmp_path / "out", status=2).stderr
