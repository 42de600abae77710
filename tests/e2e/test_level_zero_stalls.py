"""Stall sampling through the real loader, on the test driver. A CPU's code stands in for a module's."""

import pytest

from support.gpu_runtimes import counts, level_zero_command, rows, under
from support.product import record, run

BASE = 0x8000_FFE0_0000  # samples have only the low half of it
INTEL_GPU = 205


@pytest.fixture
def module(tmp_path):
    """Its path, and the address of its kernel."""
    source, path = tmp_path / "add.c", tmp_path / "add.elf"
    source.write_text("\nvoid add(int* a) { a[0] += a[1] * a[2]; }\n")
    flags = ("-g", "-shared", "-nostdlib", "-falign-functions=8", "-O2", f"-Wl,-Ttext-segment={BASE:#x}")
    assert run("cc", *flags, source, "-o", path).returncode == 0
    [address] = (
        int(line.split()[0], 16) for line in run("nm", path).stdout.splitlines() if line.endswith(" add")
    )
    content = bytearray(path.read_bytes())
    content[18] = INTEL_GPU
    path.write_bytes(content)
    return path, address


def record_launches(tmp_path, flag, *variables):
    """There are 20."""
    return record(tmp_path, "env", *variables, *level_zero_command(), "end_by", "exit", flags=[flag])


def losses(recording):
    return rows(recording, "select reason, sum(count) from losses where source = 'level_zero' group by 1")


@pytest.mark.parametrize("wraps_handles", [0, 1])
def test_stalls_have_reasons_lines_and_their_launches_path(tmp_path, module, wraps_handles):
    path, address = module
    unit = (address & 0xFFFF_FFFF) >> 3
    variables = (f"MODULE_FILE={path}", f"ZE_ENABLE_LOADER_INTERCEPT={wraps_handles}")
    stalls = f"STALLS={unit} 1 0 0 0 2 {unit + 1} 0 3 4 5 0 64 6 0 0 0 0"
    recording = record_launches(tmp_path, "--gpu-pc-sampling", stalls, *variables)
    sums = "select address, metric, sum(value) from instructions"
    sums += " where function = 'add' and line = 2 group by 1, 2"
    assert {(at - address, metric): value / 20 for at, metric, value in rows(recording, sums)} == {
        **{(0, "samples"): 3, (0, "issued"): 1, (0, "stalled"): 2, (0, "stalled_instruction_fetch"): 2},
        **{(8, "samples"): 12, (8, "stalled"): 12, (8, "stalled_psdep"): 3},
        **{(8, "stalled_memory_queue"): 4, (8, "stalled_memory"): 5},
    }
    launched = f"select sum(value) from samples where metric = 'gpu_samples' and {under('launch_and_wait')}"
    assert recording.value(launched) == 20 * 15
    [(reason, count)] = losses(recording)
    assert "none of the process's kernels" in reason and count == 20 * 6


@pytest.mark.parametrize(
    ("flag", "variables", "words"),
    [
        ("--gpu-pc-sampling", [], "offers no EuStallSampling"),
        ("--gpu-pc-sampling", ["STALLS=", "PARANOID=1"], "zetMetricStreamerOpen failed"),
        ("--gpu-pc-sampling", ["STALLS=", f"MODULE_FILE={__file__}"], "does not say where its kernels lie"),
        ("--gpu-counters=overview", [], "--gpu-counters measured nothing"),
        ("--gpu-thread-trace", [], "--gpu-thread-trace measured nothing"),
    ],
)
def test_what_cannot_be_measured_is_a_loss_and_tracing_goes_on(tmp_path, flag, variables, words):
    recording = record_launches(tmp_path, flag, *variables)
    [(reason, _)] = losses(recording)
    assert words in reason
    assert counts(recording) == {"add": 20}
