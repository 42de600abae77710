"""`--io` on programs that move known numbers of bytes."""

import sys

import pytest

from e2e.probes.planted import own_frames, paths, printed, program, recorded, under
from support.product import record

BUILDS = {"plain": (), "fortified": ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")}


def run_case(directory, case, *flags):
    return recorded(directory, "--io", program("files.c", *flags), case)


def label(path):
    return f"[file {path}]"


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_system_calls_are_counted_exactly_by_path_and_file(tmp_path, flags):
    recording = run_case(tmp_path, "system_calls", *flags)
    read, written, calls = (paths(recording, name) for name in ("read_bytes", "write_bytes", "io_calls"))
    plain, copy = label(tmp_path / "plain"), label(tmp_path / "copy")
    assert (under(written, "main", "plain_writes", plain), under(calls, "plain_writes")) == (31, 7)
    assert (under(read, "main", "plain_reads", plain), under(calls, "plain_reads")) == (31, 5)
    assert (under(read, "copies", plain), under(written, "copies", copy), under(calls, "copies")) == (
        30,
        30,
        3,
    )
    assert under(written, "sends", label(f"socket 127.0.0.1:{printed(recording)['port']}")) == 15
    assert under(read, "receives") == 15
    assert under(calls, "failures", label("absent")) == 1
    assert under(calls, "failures", label(tmp_path / "kept errno")) == 2
    assert (under(read), under(written)) == (76, 76 + len(recording.result.stdout))
    assert (tmp_path / "plain").stat().st_mode & 0o700 == 0o600
    assert own_frames(recording) == []


@pytest.mark.parametrize("flags", BUILDS.values(), ids=BUILDS)
def test_stdio_counts_each_byte_once(tmp_path, flags):
    recording = run_case(tmp_path, "streams", *flags)
    read, written = paths(recording, "read_bytes"), paths(recording, "write_bytes")
    file = tmp_path / "stream"
    assert under(written, "stream_writes", label(file)) == file.stat().st_size == 39
    assert under(read, "stream_reads", label(file)) == under(read) == 39
    assert under(written) == 39 + len(recording.result.stdout)
    assert recording.value("select count(*) from losses where source = 'io'") == 0


def test_inline_getc_and_putc_are_counted_from_the_buffer(tmp_path):
    recording = run_case(tmp_path, "inline_characters")
    read, written = paths(recording, "read_bytes"), paths(recording, "write_bytes")
    assert under(read) == under(written, label(tmp_path / "inline")) == len(recording.result.stdout) == 10_010
    assert under(written) == 2 * 10_010
    assert "putc_unlocked" in recording.losses()


def test_partial_items_seeks_unclosed_streams_vfork_and_failed_closes(tmp_path):
    recording = run_case(tmp_path, "odd_streams")
    read, written = paths(recording, "read_bytes"), paths(recording, "write_bytes")
    assert [under(read, label(tmp_path / name)) for name in ("part", "seek")] == [1000, 1000]
    sizes = {"short": 3002, "unclosed": 3000, "parents": 3, "childs": 7}
    assert {name: under(written, label(tmp_path / name)) for name in sizes} == sizes
    assert under(paths(recording, "io_calls"), label("no open descriptor")) == 2
    assert "inline" not in recording.losses()


def test_summed_calls_keep_their_totals_and_paths(tmp_path):
    recording = run_case(tmp_path, "busy_streams")
    read, written, calls = (paths(recording, name) for name in ("read_bytes", "write_bytes", "io_calls"))
    sizes = {"take_byte": 100_000, "take_line": 400_000, "scan_all": 508_203}
    assert {name: under(read, name) for name in sizes} == sizes
    assert under(read) == sum(sizes.values())
    assert [under(calls, name) for name in sizes] == [100_000, 100_000, 100_003]
    assert under(written, label(tmp_path / "shared")) == 500_000
    assert under(written) == 500_000 + 508_203


def test_names_follow_descriptors_through_reuse_fork_and_exec(tmp_path):
    recording = run_case(tmp_path, "names")
    rows = recording.query(
        "select name, sum(bytes) n from spans where category = 'io' and bytes > 0 group by 1"
    )
    sizes = {
        "first": 1,
        "second": 2,
        "third": 4,
        "fourth": 8,
        'a;b "c"': 16,
        "inherited": 32 + 64 + 128 + 256,
    }
    assert {row["name"]: row["n"] for row in rows} == {str(tmp_path / name): n for name, n in sizes.items()}
    assert {name: (tmp_path / name).stat().st_size for name in sizes} == sizes
    assert under(paths(recording, "io_calls"), "put") == 9  # none from the child that no hook saw
    assert "overwritten" not in recording.losses()


def test_many_tiny_calls_stay_small_and_exact(tmp_path):
    recording = run_case(tmp_path, "tiny_writes")
    assert under(paths(recording, "write_bytes"), label("/dev/null")) == 600_000
    assert under(paths(recording, "io_calls"), "tiny_writes") == 400_002
    [spans] = recording.query(
        "select count(*) n, sum(max(bytes, 0)) bytes, sum(coalesce(value, 1)) calls from spans "
        "left join span_values v on span = id and v.name = 'io_calls' where category = 'io'"
    )
    assert (spans["bytes"], spans["calls"]) == (800_000, 400_002)
    assert spans["n"] < 20_000
    assert recording.value("select count(*) from samples where metric = 'io_calls'") < 100


def test_time_is_that_of_the_call_and_cancellation_still_works(tmp_path):
    recording = run_case(tmp_path, "slow_read")
    waited = pytest.approx(printed(recording)["waited"], rel=0.05)
    assert max(value for path, value in paths(recording, "io_time").items() if "slow_read" in path) == waited
    assert (
        recording.value("select max(dur) from spans where category = 'io' and name like 'pipe:%'") == waited
    )


def test_signal_handlers_may_write_and_jump_out(tmp_path):
    recording = run_case(tmp_path, "in_handlers")
    assert under(paths(recording, "write_bytes"), "on_alarm") == printed(recording)["handled"]
    assert "dropped" not in recording.losses()


def test_python_lines_are_in_the_path(tmp_path):
    script = "import os\ndef save(): os.write(fd, bytes(7))\ndef log(): os.write(fd, bytes(100))\n"
    script += "fd = os.open('out', os.O_WRONLY | os.O_CREAT)\nfor f in [save, log] * 3: f()"
    recording = recorded(tmp_path, "--io", sys.executable, "-c", script)
    rows = recording.query(
        "select function, sum(value) n from samples join frames using (stack) "
        "where metric = 'write_bytes' and function in ('save', 'log') group by 1"
    )
    assert {row["function"]: row["n"] for row in rows} == {"save": 21, "log": 300}


def test_no_probe_is_loaded_without_its_flag(tmp_path):
    def loaded(*flags):
        maps = record(tmp_path, "env", "-i", "cat", "/proc/self/maps", flags=flags).result.stdout
        return [name for name in ("io", "locks", "heap") if f"libwavelens_{name}.so" in maps]

    assert loaded() == []
    assert loaded("--io") == ["io"]
    assert loaded("--locks", "--heap") == ["locks", "heap"]
