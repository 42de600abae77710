"""Runs `explain` on the CUDA and PyTorch examples that have planted problems."""

import pytest

from support.explaining import assert_is_found, findings_of_twin, recorded
from support.nvidia import needs, needs_gpu
from support.planted import ON_CUDA

pytestmark = needs_gpu
# Its twin's workers keep up with the GPU only while they have the processors.
OF_LOADER = [needs("torch"), pytest.mark.alone]


@pytest.mark.parametrize(
    "example", [pytest.param(each, id=each.name, marks=OF_LOADER * each.is_script) for each in ON_CUDA]
)
def test_the_planted_problem_comes_first_and_its_twin_lacks_it(tmp_path, example):
    if "--gpu-counters" in example.record_flags:
        counted = recorded(tmp_path, example, is_fixed=True)
        if counted.value("select count(*) from span_values where name = 'dram_read_bytes'") == 0:
            pytest.skip(f"the GPU's counters cannot be read: {counted.losses()}")
    assert_is_found(tmp_path, example)
    findings_of_twin(tmp_path, example)
