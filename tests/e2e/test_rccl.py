"""How RCCL's collectives are matched across ranks, driven by a test double of rocprofiler-sdk."""

import json

import pytest

from e2e.rocm.double import player
from e2e.rocm.scripts import call, kernel, symbol
from support.gpu_runtimes import rows
from support.product import wavelens

FLOAT, WORLD, OTHER = 7, 0x1000, 0x2000
ALL, LOOSE = 0, 3
TWO_RANKS = """export WORLD_SIZE=2 TORCHELASTIC_RUN_ID=job MASTER_ADDR=localhost MASTER_PORT=1
RANK=0 LOCAL_RANK=0 "$0" "$1" "$2" & RANK=1 LOCAL_RANK=1 "$0" "$3" "$4"; wait"""


@pytest.fixture
def play(tmp_path):
    return player(tmp_path)


def join(handle, rank=0, unique_id=77):
    """The arguments are words: the id's 128 bytes lie between two halves."""
    making = call("ncclCommInitRank", f"&{handle}", 2, unique_id, *[0] * 14, rank << 32)
    return symbol(1, "ncclDevKernel_Generic") + making


def launch(ns=1000):
    return call("hipExtLaunchKernel", does=kernel(1, ns=ns))


def all_reduce(handle, does=(), count=10):
    return call("ncclAllReduce", 1, 2, count, FLOAT, handle, does=does)


def group(*calls):
    return call("ncclGroupStart") + sum(calls, []) + call("ncclGroupEnd", does=launch())


def values(recording, name, category, rank=None):
    """Of each span in order, with None where it has none."""
    value = f"(select value from span_values v where span = id and v.name = '{name}')"
    where = f"category = '{category}'" + ("" if rank is None else f" and rank = {rank}")
    return [each for (each,) in rows(recording, f"select {value} from spans where {where} order by ts")]


def ranks_view(recording):
    return json.loads(wavelens("report", recording.path, "--view", "ranks", "--format", "json").stdout)


def test_a_late_rank_and_an_absent_one_are_named(play, tmp_path):
    ready, entered, done = (str(tmp_path / name) for name in ("ready", "entered", "done"))
    early = join(WORLD) + [("await", ready)] + all_reduce(WORLD, launch(3 * 10**9)) + [("touch", entered)]
    early += all_reduce(WORLD) + [("await", done), ("sleep", 2100)]
    late = join(OTHER, 1) + [("touch", ready), ("await", entered), ("sleep", 1000)]
    late += all_reduce(OTHER, launch()) + [("touch", done), ("sleep", 100)]
    recording = play(early, late, via=("sh", "-c", TWO_RANKS))
    ranks = ranks_view(recording)
    assert ranks["slowest_rank"] == 1
    lateness = recording.value("select max(ts) - min(ts) from spans where category = 'kernel'")
    assert lateness > 0.99e9
    assert ranks["peer_wait_time"] == pytest.approx(min(lateness, 3e9), rel=0.1)
    [absence] = ranks["absences"]
    assert (absence["rank"], absence["number"], absence["entered"], absence["comm_size"]) == (1, 1, 1, 2)


def test_splits_agree_by_parent_count_and_colour(play):
    def splits(rank):
        script = join(WORLD, rank) + all_reduce(WORLD)
        for child, colour in enumerate((5, 5, rank), start=OTHER + 16 * rank):
            script += call("ncclCommSplit", WORLD, colour | rank << 32, f"&{child}") + all_reduce(child)
        return script

    recording = play(splits(0), splits(1), via=("sh", "-c", TWO_RANKS))
    first, second = (values(recording, "comm", "collective", rank) for rank in (0, 1))
    assert first[:3] == second[:3] and len({*first, *second}) == 5
    assert all(0 < number < 2**53 for number in first + second)
    assert values(recording, "comm_size", "collective", 0) == [2, None, None, None]


def test_only_a_kernel_of_one_communicators_collectives_is_tied(play):
    send = call("ncclSend", 1, 30, FLOAT, WORLD)
    recording = play(
        join(WORLD)
        + join(OTHER, unique_id=78)
        + group(all_reduce(WORLD), all_reduce(WORLD), all_reduce(WORLD, count=0))
        + group(all_reduce(WORLD), send)
        + group(all_reduce(WORLD), all_reduce(OTHER))
        + call("ncclReduce", 1, 2, 10, FLOAT, 0, WORLD, does=launch())
        + call("ncclCommDestroy", WORLD)
        + all_reduce(WORLD, launch())
    )
    assert values(recording, "started", "collective") == [0, 1, 2, 3, None, 4, 0, 5, None]
    assert values(recording, "completed", "kernel") == [1, None, None, 5, None]
    assert values(recording, "flow", "kernel") == [ALL, None, None, LOOSE, None]


def test_numbers_go_on_counting_through_a_pause(play):
    script = join(WORLD) + 3 * all_reduce(WORLD, launch()) + [("resume",)] + all_reduce(WORLD, launch())
    recording = play(script, flags=["--paused"])
    assert values(recording, "started", "collective") == values(recording, "completed", "kernel") == [3]


def test_two_members_in_one_process_get_no_numbers(play):
    script = join(WORLD) + join(OTHER, 1) + join(OTHER + 16, unique_id=78)
    recording = play(script + all_reduce(WORLD) + all_reduce(OTHER) + all_reduce(OTHER + 16))
    assert values(recording, "started", "collective") == [None, None, 0]


def test_too_many_communicators_are_a_loss(play):
    script = [step for n in range(4200) for step in join(WORLD + 16 * n, unique_id=n + 1)[1:]]
    assert "thousands of communicators" in play(script + all_reduce(WORLD)).losses()
