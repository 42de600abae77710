"""Programs whose GPU runtime has threads, signals and exit handlers of its own."""

import pytest

from support.gpu_runtimes import (
    WITHOUT_LAYERS,
    counts,
    expect_sound,
    level_zero_command,
    opencl_program,
    under,
)


def test_opencl_on_several_threads(trial):
    recording = trial.compare(opencl_program(), "threads").recording
    assert counts(recording, f"category = 'kernel' and {under('in_thread')}") == {"add": 1000}
    expect_sound(recording)


@pytest.mark.parametrize("way", ["fork", "exec"])
def test_opencl_through_a_loader_with_no_layers(once, way):
    recording = once.compare(*WITHOUT_LAYERS, opencl_program(), "end_by", way).recording
    assert counts(recording) == {"add": 20}
    expect_sound(recording)


def test_level_zero_on_several_threads(trial):
    recording = trial.compare(*level_zero_command(), "threads").recording
    assert counts(recording, f"category = 'kernel' and {under('in_thread')}") == {"add": 1000}
    expect_sound(recording)
