"""Runs `explain` on the CUDA and PyTorch examples that have planted problems."""

import sys
from pathlib import Path

import pytest

from support.explaining import assert_is_found, explained, findings_of_twin, recorded
from support.nvidia import needs, needs_gpu
from support.planted import ON_CUDA
from support.product import record

# Others' kernels would stretch an example's own, and a loader's workers need the processors.
pytestmark = pytest.mark.alone
LOADER = Path(__file__).with_name("torch_loader.py")


@needs_gpu
@pytest.mark.parametrize(
    "example", [pytest.param(each, id=each.name, marks=[needs("torch")] * each.is_script) for each in ON_CUDA]
)
def test_the_planted_problem_comes_first_and_its_twin_lacks_it(tmp_path, example):
    if "--gpu-counters" in example.record_flags:
        counted = recorded(tmp_path, example, is_fixed=True)
        if counted.value("select count(*) from span_values where name = 'dram_read_bytes'") == 0:
            pytest.skip(f"the GPU's counters cannot be read: {counted.losses()}")
    assert_is_found(tmp_path, example)
    findings_of_twin(tmp_path, example)


@needs("torch")
@pytest.mark.parametrize(
    ("case", "remedy"),
    [
        ("few", "Give the loader more workers"),
        ("crowded", "no processors to spare"),
        ("restarted", "persistent_workers=True"),
        ("spawned", "Have its workers forked"),
        ("spawned_twice", "Have its workers forked"),
        ("importing", "most of all in Numbers.__getitem__. Do that once"),
        ("preparing", "most of all in prepare. Do that once"),
        ("remote", "mostly wait"),
        ("tiny", "larger batches"),
    ],
)
def test_the_remedy_for_a_loader_with_workers_fits_what_holds_them_up(tmp_path, case, remedy):
    [first, *others] = explained(record(tmp_path, sys.executable, LOADER, case).path)["findings"]
    assert (first["kind"], first["function"]) == ("data_loader", "train")
    assert remedy in first["remedy"]
    assert "blocking" not in {each["kind"] for each in others}


@needs("torch")
def test_a_script_that_a_shell_started_is_not_taken_for_a_worker(tmp_path):
    recording = record(tmp_path, "sh", "-c", '"$@"; exit', "sh", sys.executable, LOADER, "few")
    first = explained(recording.path)["findings"][0]
    assert "Give the loader more workers" in first["remedy"]
    assert not any("Starting" in line for line in first["evidence"])
