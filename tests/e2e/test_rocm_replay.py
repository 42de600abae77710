"""The ROCm probe against what AMD made: rocprofv3's traces, replayed, and the SDK's headers."""

import json
import math
import re
from collections import Counter

import pytest

from e2e.rocm import scripts
from e2e.rocm.abi import configured, disagreements
from e2e.rocm.double import LINKS, player, rocm_losses, sdk_double
from support.gpu_runtimes import WORK, counts, expect_sound, memory_in_use, rows, values_of
from support.product import ROOT, wavelens

TRACES = ROOT.parent / "shared/corpus/rocprofv3_csv"


@pytest.fixture
def play(tmp_path):
    return player(tmp_path)


def real_headers():
    return configured("WAVELENS_ROCM_INCLUDE_DIR")


def trace(name):
    if not (TRACES / name).exists():
        pytest.skip(f"{TRACES / name} is absent")
    return TRACES / name


def expect_kernels_view(recording, expected):
    report = wavelens("report", recording.path, "--view", "kernels", "--format", "json")
    found = json.loads(report.stdout)["rows"]
    assert sorted(figures["name"] for figures in found) == sorted(expected)
    for figures in found:
        row = expected[figures["name"]]
        assert [figures[key] for key in ("count", "total", "min", "max")] == [
            int(row[key]) for key in ("Calls", "TotalDurationNs", "MinNs", "MaxNs")
        ]
        assert abs(figures["mean"] - float(row["AverageNs"])) < 1  # it is in whole nanoseconds
        # rocprofv3 writes 0 for the deviation of a single launch.
        deviation = pytest.approx(float(row["StdDev"]), abs=1e-3) if figures["count"] > 1 else None
        assert figures["deviation"] == deviation


def expect_kernel_stats(recording, folder):
    found = rows(
        recording,
        "select name, count(*), sum(dur), avg(dur), min(dur), max(dur), sum(1.0 * dur * dur) "
        "from spans where category = 'kernel' group by name",
    )
    expected = {row["Name"]: row for row in scripts.table(folder, "kernel_stats")}
    assert {row[0] for row in found} == set(expected) != set()
    for name, count, total, mean, least, most, squares in found:
        row = expected[name]
        assert [count, total, least, most] == [
            int(row[key]) for key in ("Calls", "TotalDurationNs", "MinNs", "MaxNs")
        ]
        deviation = math.sqrt((squares - total * mean) / max(count - 1, 1))
        assert [mean, deviation] == pytest.approx([float(row["AverageNs"]), float(row["StdDev"])], abs=1e-3)
    expect_kernels_view(recording, expected)
    expect_sound(recording)
    assert rocm_losses(recording) == []


@pytest.mark.parametrize(
    "name", sorted(path.parent.name for path in TRACES.glob("*/*kernel_stats.csv")) or ["wave-gfx950"]
)
def test_a_replay_gives_rocprofv3_s_kernel_stats(play, name):
    folder = trace(name)
    expect_kernel_stats(play(scripts.replay(folder), agents=scripts.traced_agents(folder)), folder)


@pytest.mark.parametrize("calls", ["work", "all"])
def test_a_replay_ties_copies_and_allocations_to_the_program_s_calls(play, calls):
    folder = trace("pelagos-systrace")
    recording = play(scripts.replay(folder), agents=scripts.traced_agents(folder), flags=["--gpu-api", calls])
    assert rows(
        recording, f"select call.name, work.name, work.dur from {LINKS} where work.{WORK} order by call.ts"
    ) == [
        ("hipMemcpy", "host to device", 63720),
        ("hipMemcpy", "host to device", 84840),
        (
            "hipLaunchKernel",
            "mat_mult(float*, float*, float*, unsigned long, unsigned long, unsigned long)",
            4513902,
        ),
        ("hipMemcpy", "device to host", 73658),
    ]
    shape = values_of(recording, "category = 'kernel'")
    assert [shape[key] for key in ("grid_x", "grid_y", "block_x", "block_y")] == [129, 65, 8, 8]

    sizes = [int(row["Allocation_Size"]) for row in scripts.table(folder, "memory_allocation_trace")]
    assert rows(recording, "select bytes from spans where category = 'gpu_alloc' order by ts") == [
        (size,) for size in sizes if size
    ]
    blocks = rows(
        recording,
        f"select call.name, work.name, work.bytes from {LINKS} "
        "where work.category like 'gpu_%' order by work.ts",
    )
    pairs = {"hipHostMalloc": "pinned", "hipMalloc": "device", "hipFree": "device", "hipHostFree": "pinned"}
    assert [block for block in blocks if block[0] in pairs] == [
        (name, kind, size) for name, kind in pairs.items() for size in (532480, 1056768, 2146560)
    ]
    assert max(memory_in_use(recording)) == 532480 + 1056768 + 2146560 and memory_in_use(recording)[-1] == 0

    traced = Counter(row["Function"] for row in scripts.traced_calls(folder))
    recorded = counts(recording, "category = 'gpu_api'")
    if calls == "all":
        assert recorded == traced
    else:
        wanted = {*pairs, "hipMemcpy", "hipLaunchKernel", "hipEventSynchronize", "hipDeviceSynchronize"}
        assert {name: count for name, count in recorded.items() if "hip" in name} == {
            name: traced[name] for name in wanted
        }
        assert "hsa_amd_memory_async_copy_on_engine" not in recorded
    expect_sound(recording)


def real_version():
    include = real_headers() or pytest.skip("rocprofiler-sdk's headers were not found: set ROCM_PATH")
    text = (include / "rocprofiler-sdk/version.h").read_text()
    major, minor = (
        int(re.search(rf"define ROCPROFILER_(?:SDK_)?VERSION_{part} +(\d+)", text)[1])
        for part in ("MAJOR", "MINOR")
    )
    if (major, minor) < (0, 5):
        pytest.skip("our declarations are not for ROCm 6.2")
    return 10000 * major + 100 * minor


def test_our_declarations_agree_with_the_real_headers(tmp_path):
    """What has moved between releases is checked as the probe compiles."""
    real_version()
    headers = ["rocprofiler-sdk/rocprofiler.h", "rocprofiler-sdk/registration.h"]
    assert disagreements(ROOT / "src/probes/rocm/rocprofiler_abi.h", headers, real_headers(), tmp_path) == ""


def test_our_declarations_for_inside_kernels_agree_with_the_real_headers(tmp_path):
    if real_version() < 10000:
        pytest.skip("they are for ROCm 7")
    names = ("rocprofiler.h", "registration.h", "experimental/thread-trace/dispatch.h")
    headers, folder = [f"rocprofiler-sdk/{name}" for name in names], ROOT / "src/probes/rocm"
    own, first = folder / "rocprofiler_detail_abi.h", folder / "rocprofiler_abi.h"
    assert disagreements(own, headers, real_headers(), tmp_path, builds_on=[first]) == ""


def test_a_replay_through_the_real_headers(play):
    version, folder = real_version(), trace("wave-gfx950")
    options = {"version": version, "sdk": lambda: sdk_double(real_headers())}
    expect_kernel_stats(play(scripts.replay(folder), agents=scripts.traced_agents(folder), **options), folder)
