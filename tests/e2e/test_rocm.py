"""What the ROCm probe records, driven by a test double of rocprofiler-sdk."""

import re
import signal

import pytest

from e2e.rocm.double import KERNELS, LINKS, ROCM_63, ROCM_64, ROCM_70, player, rocm_losses
from e2e.rocm.scripts import (
    CONTROL,
    CPU,
    GPU,
    MARKER,
    NAMING,
    OTHER_GPU,
    allocate,
    call,
    dma,
    free,
    kernel,
    launch,
    marker,
    symbol,
)
from support.gpu_runtimes import (
    WORK,
    counts,
    expect_sound,
    memory_in_use,
    path_of,
    rows,
    transfers,
    values_of,
)


@pytest.fixture
def play(tmp_path):
    return player(tmp_path)


@pytest.mark.parametrize("version", [ROCM_63, ROCM_64, ROCM_70, 10100])
def test_each_release_gives_kernels_their_shapes_and_paths(play, version):
    script = (
        symbol(1, "_Z5saxpyPf", vector=96, accumulation=32, scalar=48)
        + symbol(2, "reduce", vector=128)
        + symbol(3, "tile")
        + call("hipMalloc", "&4096", 500, does=allocate(GPU, 512, 4096))
        + launch(1, ns=777, scratch=24, block=(64, 4, 1), grid=(650, 8, 3))
        + launch(2, agent=OTHER_GPU, queue=5, block=(64, 1, 1))
        + launch(3, lds=20000)
        + call("hipStreamSynchronize", does=call("hsa_signal_wait_scacquire"))
    )
    recording = play(script, version=version)
    assert values_of(recording, "name = 'saxpy(float*)' and dur = 777") == {
        **{"grid_x": 11, "grid_y": 2, "grid_z": 3, "block_x": 64, "block_y": 4, "block_z": 1},
        **{"registers": 128, "scalar_registers": 48, "shared_bytes": 0, "scratch_bytes": 24},
        "occupancy_percent": 50,  # 512 / 128 of a SIMD's 8 waves
    }
    assert values_of(recording, "name = 'reduce'")["occupancy_percent"] == 63  # 1536 / 144 of 16
    assert values_of(recording, "name = 'tile'")["occupancy_percent"] == 38  # 3 blocks of 4 waves, of 32
    assert path_of(recording, "name = 'tile'")[:2] == ["main", "compute"]
    assert not re.search("wavelens|sdk_double", " ".join(path_of(recording, "name = 'tile'")))
    assert counts(recording, "category = 'gpu_api'") == {
        "hipMalloc": 1,
        "hipLaunchKernel": 3,
        "hipStreamSynchronize": 1,
    }
    assert values_of(recording, "name = 'hipStreamSynchronize'") == {"synchronizes": 1}
    assert memory_in_use(recording) == [512]
    names = [
        name
        for (name,) in rows(recording, "select name from tracks where kind = 'device' and pid is not null")
    ]
    assert sorted(name.split(" ", 2)[2] for name in names) == ["(MI300X)", "(RX 7900)"]
    expect_sound(recording)


def test_transfers_have_bytes_direction_and_the_kind_of_host_memory(play):
    pinned, registered, pageable, device = 0x10000, 0x20000, 0x30000, 0x90000
    script = (
        symbol(1, "__amd_rocclr_fillBufferAligned")
        + symbol(2, "__amd_rocclr_copyBuffer")
        + call("hipHostMalloc", f"&{pinned}", 4096, does=allocate(CPU, 4096, pinned))
        + call("hipHostRegister", registered, 64)
        + call("hipMemcpy", device, pinned + 4000, 11, 1, does=dma("HOST_TO_DEVICE", CPU, GPU, 11))
        + call("hipMemcpyAsync", registered, device, 12, 2, does=dma("DEVICE_TO_HOST", GPU, CPU, 12))
        + call("hipMemcpyHtoD", device, pageable, 13, does=kernel(2))
        + call("hipHostFree", pinned, does=free(pinned))
        + call("hipMemcpy", device, pinned, 14, 1, does=dma("HOST_TO_DEVICE", CPU, GPU, 14))
        + call("hipMemcpy2D", device, 0, device, 0, 5, 3, 3, does=kernel(2))
        + call("hipMemcpyPeer", device, 1, device, 0, 16, does=dma("DEVICE_TO_DEVICE", GPU, OTHER_GPU, 16))
        + dma("HOST_TO_DEVICE", CPU, GPU, 17)
        + call("hipMemsetD32", device, 0, 1 << 34, does=kernel(1) + kernel(1))
    )
    recording = play(script)
    assert transfers(recording, "compute") == [
        ("host to device", 11, 0),
        ("device to host", 12, 0),
        ("host to device", 13, 1),
        ("host to device", 14, 1),
        ("device to device", 15, None),
        ("peer to peer", 16, None),
        ("host to device", 17, None),
        ("memset", 1 << 36, None),
        ("memset", 0, None),
    ]
    assert recording.value("select count(*) from tracks where name like '%hidden%'") == 0


@pytest.mark.parametrize("version", [ROCM_63, ROCM_64])
def test_allocations_are_the_same_with_and_without_the_sdk_s_service(play, version):
    script = (
        call("hipMalloc", "&4096", 500, does=allocate(OTHER_GPU, 512, 4096))
        + call("hipHostMalloc", "&8192", 64, does=allocate(CPU, 64, 8192))
        + call("hipMalloc", "&0", 1 << 40, does=call("hsa_amd_memory_pool_allocate", 0, 1 << 40, 0, "&0"))
        + free(4096)
    )
    recording = play(script, version=version, flags=["--gpu-api", "all"])
    assert rows(recording, f"select call.name, work.name, work.bytes from {LINKS} order by work.ts") == [
        ("hipMalloc", "device", 512),
        ("hipHostMalloc", "pinned", 64),
        ("hsa_amd_memory_pool_free", "device", 512),
    ]
    assert recording.value("select distinct name from tracks where kind = 'device'").endswith("(RX 7900)")
    assert "hsa_amd_pointer_info" not in counts(recording, "category = 'gpu_api'")


def test_scratch_managed_memory_and_code_objects(play):
    recording = play(
        [
            ("code_object", GPU, 8192, "file:///a.out#offset=4096"),
            ("scratch", GPU, 1, 1000),
            ("scratch", GPU, 2, 30),
        ]
        + call("hipMallocManaged", "&4096", 5, does=allocate(CPU, 5, 4096))
        + [("scratch", GPU, 1, 0)]
    )
    assert rows(
        recording, "select category, name, bytes from spans where category != 'gpu_api' order by ts"
    ) == [
        ("code_object", "file:///a.out#offset=4096", 8192),
        ("gpu_alloc", "scratch", 1000),
        ("gpu_alloc", "scratch", 30),
        ("gpu_alloc", "managed", 5),
        ("gpu_free", "scratch", 1000),
    ]
    assert memory_in_use(recording) == [1000, 1030, 1035, 35]


def test_scratch_is_left_out_where_an_older_tool_may_own_the_queues(play):
    recording = play(
        KERNELS + [("scratch", GPU, 1, 1000)] + launch(1), variables={"HSA_TOOLS_LIB": "tool.so"}
    )
    assert counts(recording) == {"saxpy(float*)": 1} and counts(recording, "category = 'gpu_alloc'") == {}
    [(reason, _)] = rocm_losses(recording)
    assert "HSA_TOOLS_LIB" in reason


def test_each_thread_s_kernels_belong_to_its_own_calls(play):
    recording = play(KERNELS, *[("thread", launch(1) * 2000)] * 3, launch(2) * 2000)
    assert counts(recording) == {"saxpy(float*)": 6000, "reduce": 2000}
    by_thread = rows(recording, f"select work.name, count(*) from {LINKS} group by call.tid, 1 order by 1")
    assert by_thread == [("reduce", 2000)] + [("saxpy(float*)", 2000)] * 3
    assert counts(recording, f"{WORK} and stack in (select stack from frames where function = 'worker')") == {
        "saxpy(float*)": 6000
    }
    expect_sound(recording)


def test_graphs_and_bare_hsa_dispatches_have_calls(play):
    recording = play(KERNELS + call("hipGraphLaunch", does=kernel(1) * 3) + kernel(2))
    assert rows(recording, f"select call.name, count(*) from {LINKS} group by 1 order by 2") == [
        ("[queue doorbell]", 1),
        ("hipGraphLaunch", 3),
    ]
    expect_sound(recording)


def test_roctx(play):
    recording = play(
        KERNELS
        + marker(NAMING, 0, "solver")
        + marker(MARKER, 3, "loading", number=7)
        + marker(MARKER, 1, "step")
        + marker(MARKER, 0, "here")
        + launch(1)
        + marker(MARKER, 4, number=7)
        + marker(MARKER, 4, number=8)
        + [("sleep", 20)]
        + marker(MARKER, 2)
        + marker(CONTROL, 0)
        + launch(2)
        + marker(CONTROL, 1)
        + launch(1)
    )
    assert counts(recording) == {"saxpy(float*)": 2}
    spans = {row["category"]: row for row in recording.query("select *, ts + dur as until from spans")}
    assert [spans[kind]["name"] for kind in ("range", "region", "mark")] == ["loading", "step", "here"]
    assert (
        spans["range"]["ts"]
        < spans["region"]["ts"]
        < spans["range"]["until"]
        < spans["region"]["until"] - 15e6
    )
    assert recording.value("select count(*) from tracks where name = 'solver'") == 1


def test_tracing_wakes_after_a_long_pause(play):
    script = KERNELS + launch(2) + [("sleep", 350)] + launch(2) + [("sleep", 500)] + launch(1)
    assert counts(play(script, flags=["--delay", "0.7"])) == {"saxpy(float*)": 1}


def test_rccl_calls_are_collectives(play):
    float32, bfloat16 = 7, 9
    recording = play(
        symbol(1, "ncclDevKernel_Generic")
        + call("ncclCommCount")
        + call("ncclAllReduce", 1, 2, 1000, float32, does=call("hipExtLaunchKernel", does=kernel(1)))
        + call("ncclSend", 1, 30, bfloat16)
        + call("ncclAllToAllv")
    )
    assert rows(recording, "select name, bytes from spans where category = 'collective' order by ts") == [
        ("ncclAllReduce", 4000),
        ("ncclSend", 60),
        ("ncclAllToAllv", None),
    ]
    assert counts(recording, "category = 'gpu_api'") == {"hipExtLaunchKernel": 1}
    assert values_of(recording, "category = 'kernel'")["communication"] == 1


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        (["--kernels", r"^saxpy\("], [1, 2, 3, 4]),
        (["--exclude-kernels", "sax"], [11, 12, 13, 14]),
        (["--launches", "2,4-"], [2, 4, 12, 14]),
        (["--no-gpu"], []),
    ],
)
def test_filters(play, flags, kept):
    launches = [line for n in range(1, 5) for line in launch(1, ns=n) + launch(2, ns=10 + n)]
    recording = play(KERNELS + launches, flags=flags)
    assert [ns for (ns,) in rows(recording, f"select dur from spans where {WORK} order by 1")] == kept


def test_drops_are_counted_once(play):
    recording = play(KERNELS + [("drop", 5)] + launch(1) + [("sleep", 250), ("drop", 2)] + launch(1))
    [(reason, count)] = rocm_losses(recording)
    assert "dropped" in reason and count == 7


@pytest.mark.parametrize(
    ("ending", "status", "kernels"),
    [([("sleep", 500), ("kill",)], -signal.SIGKILL, 1), ([("_exit",)], 0, 1), (launch(1, late=1), 0, 2)],
)
def test_work_survives_each_ending(play, ending, status, kernels):
    assert counts(play(KERNELS + launch(1) + ending, status=status)) == {"saxpy(float*)": kernels}


def test_a_kill_counts_the_launches_whose_work_is_missing(play):
    captured = call("hipLaunchKernel")
    script = KERNELS + launch(1) + [("sleep", 500)] + launch(1) * 3 + captured + [("kill",)]
    recording = play(script, status=-signal.SIGKILL)
    missing = (
        "select coalesce(sum(count), 0) from losses where source = 'rocm' and reason like '%was killed%'"
    )
    assert counts(recording)["saxpy(float*)"] + recording.value(missing) == 4


def test_a_launch_that_was_only_captured_is_not_missed_after_a_kill(play):
    script = KERNELS + launch(1) + call("hipLaunchKernel") + [("sleep", 500), ("kill",)]
    assert play(script, status=-signal.SIGKILL).query("select * from losses where source = 'rocm'") == []


def test_a_child_forked_before_the_first_gpu_call_is_recorded(play):
    child = KERNELS + launch(1) + [("sleep", 500), ("kill",)]
    assert counts(play(call("hipDeviceSynchronize"), ("fork", child))) == {"saxpy(float*)": 1}


def test_a_child_forked_later_does_not_repeat_its_parent_s_work(play):
    parent = [("code_object", GPU, 1, "memory://1")] + KERNELS + launch(1)
    assert counts(play(parent, ("fork", call("hipDeviceSynchronize")))) == {"saxpy(float*)": 1}
