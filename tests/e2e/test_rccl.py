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


def test_a_late_rank_and_an_absent_one_are_named(play):
    early = join(WORLD) + all_reduce(WORLD, launch(3 * 10**9)) + all_reduce(WORLD) + [("sleep", 3100)]
    late = join(OTHER, 1) + [("sleep", 1000)] + all_reduce(OTHER, launch()) + [("sleep", 100)]
    ranks = ranks_view(play(early, late, via=("sh", "-c", TWO_RANKS)))
    assert ranks["slowest_rank"] == 1
    assert ranks["peer_wait_time"] == pytest.approx(1e9, rel=0.5)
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
    script = join(WORLD) + 3 * all_reduce(WORLD, launch()) + [("sleep", 1500)] + all_reduce(WORLD, launch())
    recording = play(script, flags=["--delay", "1"])
    assert values(recording, "started", "collective") == values(recording, "completed", "kernel") == [3]
