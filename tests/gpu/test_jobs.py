"""Jobs of several ranks that share an NVIDIA GPU, under OpenMPI and under torchrun."""

import json
import socket
import sys

import pytest

from support.gpu_runtimes import rows
from support.mpi import OPENMPI
from support.nvidia import assert_all_work_is_attributed, below, build_cuda, count, needs, needs_gpu
from support.product import ROOT, WAVELENS, Recording, run, wavelens
from support.programs import require

pytestmark = [needs_gpu, pytest.mark.alone]

RANKS, STEPS, SLOW_RANK = 16, 20, 11
TRAINING_STEPS = 12
each_placement = pytest.mark.parametrize("placement", ["per rank", "around"])


def record_job(tmp_path, placement, launcher, *command):
    """`timeout` ends the launcher with a signal that it passes on, so that no rank is left on the device."""
    recorder = (WAVELENS, "record", "-o", tmp_path / "job.wl", "--")
    words = (*recorder, *launcher) if placement == "around" else (*launcher, *recorder)
    result = run("timeout", "--kill-after", 35, 75, *words, *command)
    assert result.returncode == 0, result.stderr
    [path] = tmp_path.glob("*.wl")
    return Recording(path, result)


def ranks_view(recording):
    return json.loads(wavelens("report", recording.path, "--view", "ranks", "--format", "json").stdout)


def build_ring():
    require("mpicc.openmpi")
    flags = [
        f"-{letter}{name}"
        for letter, part in (("I", "incdirs"), ("L", "libdirs"), ("l", "libs"))
        for name in run("mpicc.openmpi", f"--showme:{part}").stdout.split()
    ]
    return build_cuda("tests/gpu/ring.cu", "-DOMPI_SKIP_MPICXX", *flags)


@each_placement
def test_sixteen_ranks_of_mpi_and_cuda(tmp_path, placement):
    recording = record_job(tmp_path, placement, OPENMPI.launcher(RANKS), build_ring(), STEPS, SLOW_RANK)
    assert recording.result.stdout == f"{RANKS * STEPS}\n"
    kernels = "select rank, count(*) from spans where category = 'kernel' group by 1 order by 1"
    assert rows(recording, kernels) == [(rank, STEPS) for rank in range(RANKS)]
    assert count(recording, "kernel", "main", "advance") == RANKS * STEPS
    assert count(recording, "copy", "advance") == 2 * RANKS * STEPS
    assert recording.value("select count(*) from links where kind = 'message'") == RANKS * STEPS
    assert_all_work_is_attributed(recording)

    [(device,)] = rows(recording, "select distinct device from tracks where device is not null")
    readers = "select distinct track, device from counters c join tracks t on t.id = track"
    [(_, counted)] = rows(recording, f"{readers} where c.name = 'gpu_memory_used_bytes'")
    assert counted == device

    ranks = ranks_view(recording)
    assert ranks["slowest_rank"] == ranks["activities"][0]["rank"] == SLOW_RANK
    assert "refine_mesh" in ranks["activities"][0]["path"]
    assert ranks["absences"] == []


def record_torchrun(tmp_path, placement, size, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    launcher = (sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={size}", "--no-python")
    master = ("--master-addr=127.0.0.1", f"--master-port={port}")
    script = ROOT / "tests/gpu/distributed.py"
    return record_job(tmp_path, placement, (*launcher, *master), sys.executable, script, *arguments)


def numbers(recording, role, rank, condition="1"):
    found = f"span_values v join spans s on s.id = span where v.name = '{role}' and rank = {rank}"
    return [number for (number,) in rows(recording, f"select value from {found} and {condition} order by ts")]


@needs("torch")
@each_placement
def test_a_slow_rank_of_torchrun_is_named(tmp_path, placement):
    recording = record_torchrun(tmp_path, placement, 4, "train", 2)
    started = numbers(recording, "started", 0)
    assert started == list(range(len(started)))
    for rank in range(4):
        assert numbers(recording, "started", rank) == numbers(recording, "completed", rank) == started
        assert len(numbers(recording, "completed", rank, below("Tensor.backward"))) == TRAINING_STEPS
    assert rows(recording, "select distinct value from span_values where name = 'comm_size'") == [(4,)]
    assert recording.value("select count(distinct value) from span_values where name = 'comm'") == 1
    ranks = ranks_view(recording)
    assert ranks["slowest_rank"] == ranks["activities"][0]["rank"] == 2
    assert "load_batch" in ranks["activities"][0]["path"]
    assert ranks["absences"] == []


@needs("torch")
def test_a_rank_that_never_enters_an_all_reduce_is_named(tmp_path):
    [absence] = ranks_view(record_torchrun(tmp_path, "per rank", 3, "hang", 1))["absences"]
    assert (absence["rank"], absence["call"], absence["number"]) == (1, "ncclAllReduce", 3)
    assert (absence["entered"], absence["comm_size"]) == (2, 3)
    assert "agree" in absence["path"] and "read_forever" in absence["last_path"]


@needs("torch")
def test_groups_graphs_and_messages_do_not_upset_the_numbers(tmp_path):
    recording = record_torchrun(tmp_path, "around", 2, "mixed", -1)
    assert recording.result.stdout.split() == ["64", "64"]
    for rank in range(2):
        assert numbers(recording, "started", rank) == [0, 1, 2, 3, 4]
        assert numbers(recording, "completed", rank) == [0, 2, 4]
    assert ranks_view(recording)["absences"] == []
