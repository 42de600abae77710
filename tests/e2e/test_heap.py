"""`--heap` on programs that allocate known numbers of bytes."""

import ctypes.util
import os
import signal

import pytest

from e2e.probes.planted import own_frames, paths, program, recorded, under

METRICS = ("alloc_bytes", "alloc_count", "leak_bytes")
PAGE = 4096
MIB = 1 << 20


def run_case(directory, case, flag="--heap=exact", **options):
    return recorded(directory, flag, program("heap.c"), case, **options)


def totals(recording, *names):
    """Bytes, blocks and leaked bytes under each function."""
    values = [paths(recording, metric) for metric in METRICS]
    return [tuple(under(value, *name.split()) for value in values) for name in names]


def preloading(allocator):
    if allocator == "glibc":
        return os.environ
    library = ctypes.util.find_library(allocator) or pytest.skip(f"lib{allocator} is not installed")
    return {**os.environ, "LD_PRELOAD": library}


ALLOCATORS = pytest.mark.parametrize("allocator", ["glibc", "jemalloc", "tcmalloc_minimal"])


@ALLOCATORS
def test_every_function_is_counted_exactly(tmp_path, allocator):
    recording = run_case(tmp_path, "functions", env=preloading(allocator))
    assert totals(recording, "main freed", "main leaked", "resized", "grow", "mapped", "remap") == [
        (256, 10, 0),
        (256, 10, 256),
        (5400, 3, 5300),
        (5000, 1, 5000),
        (30 * PAGE, 2, 25 * PAGE),
        (20 * PAGE, 1, 20 * PAGE),
    ]
    assert own_frames(recording) == []
    assert recording.value("select count(*) from losses where source = 'heap'") == 0


def expect_every_operator(recording):
    assert totals(recording, "freed", "leaked") == [(4095, 12, 0), (4095, 12, 4095)]
    assert {path[-1] for path in paths(recording, "alloc_bytes") if "every_form" in path} == {"every_form"}


@ALLOCATORS
def test_every_operator_is_counted_once(tmp_path, allocator):
    command = program("operators.cpp", "-std=c++17")
    expect_every_operator(recorded(tmp_path, "--heap=exact", command, env=preloading(allocator)))


def test_operators_in_a_plugin_of_a_c_program(tmp_path):
    plugin = program("operators.cpp", "-std=c++17", "-shared", "-fPIC")
    expect_every_operator(recorded(tmp_path, "--heap=exact", program("heap.c"), "plugins", plugin))


def test_a_library_is_not_charged_for_the_one_that_was_there_before(tmp_path):
    plugins = [
        program("heap_plugin.c", "-shared", "-fPIC", f"-DNAME={name}", f"-DSIZE={size}")
        for name, size in (("in_first", 1000), ("in_other", 2001))
    ]
    recording = recorded(tmp_path, "--heap=exact", program("heap.c"), "plugins", *plugins * 3)
    assert totals(recording, "in_first", "in_other") == [(3000, 3, 0), (6003, 3, 0)]


@pytest.mark.parametrize("flag", ["--heap=exact", "--heap"])
def test_the_peak_and_the_counter(tmp_path, flag):
    recording = run_case(tmp_path, "peak", flag)
    peak = paths(recording, "peak_bytes")
    assert [under(peak, name) for name in ("early", "lasting", "at_peak")] == [0, MIB, 6 * MIB]
    values = [
        row["value"]
        for row in recording.query("select value from counters where name = 'heap_bytes' order by ts")
    ]
    assert max(values) == under(peak) == 7 * MIB
    assert values[-1] == under(paths(recording, "leak_bytes")) == 7 * MIB


def test_paths_that_look_alike_are_told_apart(tmp_path):
    recording = run_case(tmp_path, "twins")
    assert totals(recording, "left", "right") == [(200_000, 20_000, 0), (10_000_000, 10_000, 0)]
    depths = {
        path.count("recurse"): n for path, n in paths(recording, "alloc_count").items() if "recurse" in path
    }
    assert depths == dict.fromkeys(range(1, 401), 3)


def test_blocks_freed_by_other_threads(tmp_path):
    recording = run_case(tmp_path, "across_threads")
    assert totals(recording, "trade", "free_on_exit") == [(400_000 * 48, 400_000, 64 * 48), (77, 1, 0)]
    assert 64 * 48 <= under(paths(recording, "peak_bytes"), "trade") <= (64 + 4) * 48


def test_fork_exec_and_sigkill(tmp_path):
    recording = run_case(tmp_path, "fork_and_kill", status=-signal.SIGKILL)
    assert totals(recording, "fork_and_kill leaf", "in_child", "leaked") == [
        (333, 2, 333),
        (222, 1, 222),
        (256, 10, 256),
    ]


@pytest.mark.parametrize("flag", ["--heap=exact", "--heap"])
def test_a_pause_hides_allocations_but_not_frees(tmp_path, flag):
    recording = run_case(tmp_path, "paused", flag)
    assert totals(recording, "early", "during_pause", "lasting") == [
        (5 * MIB, 1, 0),
        (0, 0, 0),
        (MIB, 1, MIB),
    ]


@pytest.mark.parametrize("flag", ["--heap", "--heap --heap-interval 4096"])
def test_sampling_is_within_five_percent(tmp_path, flag):
    truth = {
        "small_blocks": (16_000_000 * 24, 16_000_000, 0),
        "medium_blocks": (1_000_000 * 1000, 1_000_000, 0),
        "large_blocks": (5000 * 250_000, 10_000, 0),
        "small_leaks": (100_000 * 200, 100_000, 100_000 * 200),
    }
    found = totals(run_case(tmp_path, "mixture", flag), *truth)
    assert found == [pytest.approx(values, rel=0.05) for values in truth.values()]


def test_an_allocator_in_the_executable_is_a_loss(tmp_path):
    if ctypes.util.find_library("jemalloc") is None:
        pytest.skip("libjemalloc is not installed")
    command = program("heap.c", "-l:libjemalloc_pic.a", "-lm", "-lstdc++")
    assert "its own malloc" in recorded(tmp_path, "--heap", command, "leaked").losses()


def test_a_reservation_counts_once_where_it_is_opened(tmp_path):
    recording = run_case(tmp_path, "reservation")
    metrics = ("alloc_bytes", "alloc_count", "peak_bytes", "leak_bytes")
    assert [under(paths(recording, name), "open_part") for name in metrics] == [3 << 20, 2, 3 << 20, 2 << 20]
