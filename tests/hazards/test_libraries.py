"""Libraries that come and go, allocators and sanitizers."""

import ctypes.util
import os
import shutil

import pytest

from hazards.harness import WORK_MS, Trial, plugin, program
from support.modes import PERF, UNPRIVILEGED


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_is_not_named_after_the_one_that_was_there_before(trial, build_id):
    flag = f"-Wl,--build-id={build_id}"
    libraries = plugin("in_first", 100_000, flag), plugin("in_other", 100_001, flag)
    profile = trial.compare(program("load_libraries.c"), *libraries)
    profile.expect("churn", 4 * WORK_MS)
    profile.expect_whole("churn use_first enter in_first")
    profile.expect_whole("churn use_second enter in_other")


def load_apart(way):
    library = program("crash_handler.c", "-shared", "-fPIC")
    loader = program("load_apart.c", "-ldl", f"-Wl,--enable-new-dtags,-rpath,{library.parent}")
    return loader, way, library.name


@pytest.mark.parametrize("way", ["dlmopen", "deepbind"])
def test_a_library_that_handles_sigtrap_behind_the_hooks(trial, way):
    profile = trial.compare(*load_apart(way))
    for calls in ("keep_busy in_thread", "keep_busy in_masked_thread"):
        profile.expect(calls)
    assert profile.ms("main") > WORK_MS / 2


def test_the_programs_own_handler_outlasts_such_a_loading(once):
    once.compare(*load_apart("dlmopen"), "own handler")


def test_a_private_library_with_the_functions_of_pytorchs_engine(trial):
    engine = program("autograd_engine.cpp", "-shared", "-fPIC")
    script = f"import ctypes; ctypes.CDLL({str(engine)!r}).use_engine()"
    assert trial.compare("/usr/bin/python3", "-c", script).recording.result.stdout.endswith("caught\n7 1\n")


def expect_allocations(profile):
    profile.expect_whole("allocate")
    for calls in ("before_main", "in_thread", "main in_child"):
        profile.expect(calls)


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc_minimal"])
def test_own_allocator(trial, allocator):
    library = ctypes.util.find_library(allocator) or pytest.skip(f"lib{allocator} is not installed")
    expect_allocations(trial.compare(program("allocate.c", f"-l:{library}")))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("sanitizer", ["address", "thread", "undefined"])
def test_sanitizer(trial, compiler, sanitizer):
    sanitized = program("allocate.c", f"-fsanitize={sanitizer}", compiler=compiler)
    # Older sanitizers fail at random under the wide address randomisation of newer kernels.
    trial.require("setarch", "-R", "true")
    expect_allocations(trial.compare("setarch", "-R", sanitized))


def test_a_thread_that_starts_within_a_fork_may_be_traced(tmp_path):
    # gcc's thread sanitizer starts one in the child. It races with the runtime's restart, so try often.
    trial = Trial(tmp_path, PERF, 10_000, ("--trace", "."))
    trial.require("setarch", "-R", "true")
    for _ in range(12):
        trial.record("setarch", "-R", program("allocate.c", "-fsanitize=thread", compiler="gcc"), status=0)


def test_a_sanitizer_still_finds_faults(trial):
    command = "setarch", "-R", program("allocate.c", "-fsanitize=address", compiler="gcc"), "x"
    trial.require("setarch", "-R", "true")
    profile = trial.record(*command, status=1)
    assert "heap-buffer-overflow" in profile.recording.result.stderr
    expect_allocations(profile)


@pytest.mark.parametrize("change", ["deleted", "replaced"])
def test_files_that_change_on_disk_keep_their_names(trial, change):
    def copy_files():
        originals = [program("change_files.c"), plugin("in_library", 100_000)]
        if change == "replaced":
            originals += [program("endings.c"), plugin("in_impostor", 100_001)]
        return [shutil.copy(path, trial.directory / f"file{index}") for index, path in enumerate(originals)]

    profile = trial.record(*copy_files())
    profile.expect("main in_original")
    profile.expect("main use_library")
    assert profile.ms("use_library enter") > WORK_MS / 2
    assert profile.ms("in_impostor") == 0
    # Only root can open a file that is mapped but gone. Others get its exported names, from memory.
    if os.geteuid() == 0 and trial.mode != UNPRIVILEGED:
        profile.expect_whole("use_library enter in_library")
