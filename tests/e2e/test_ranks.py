"""What is made of a job's ranks together: waits, messages, clocks and merging."""

import functools
import hashlib
import json
import shutil
import subprocess
import time

import pytest

from support.mpi import MPICH, OPENMPI, each_mpi, mpi_spans
from support.product import BUILD, WAVELENS, Recording, run, wavelens

STEPS = 40
EARLY_RECEIVES = """SELECT count(*) FROM links JOIN spans s ON s.id = from_span JOIN spans r ON r.id = to_span
    WHERE kind = 'message' AND r.ts + r.dur < s.ts"""


def size_for(mpi):
    return 2 if mpi is MPICH else 4


def view(recording, name, *flags):
    return json.loads(wavelens("report", recording.path, "--view", name, "--format", "json", *flags).stdout)


def functions_of(path):
    return path.split(";")


def vary(recording, path, *how):
    result = run(BUILD / "bench" / "vary_ranks", recording.path, path, *how)
    assert result.returncode == 0, result.stderr
    return Recording(path)


@pytest.fixture(scope="module")
def slow_job(tmp_path_factory):
    """Rank 1 is slow. Each rank has a recorder of its own."""

    @functools.cache
    def record(mpi):
        path = tmp_path_factory.mktemp("slow") / "run.wl"
        program = mpi.build("tests/e2e/ranks/stencil.c")
        result = run(*mpi.launcher(size_for(mpi)), WAVELENS, "record", "-o", path, program, STEPS, "slow", 1)
        assert result.returncode == 0, result.stderr
        return Recording(path, result)

    return record


@each_mpi
def test_a_slow_rank_is_named_with_what_it_was_doing(slow_job, mpi):
    ranks = view(slow_job(mpi), "ranks")
    assert ranks["slowest_rank"] == 1 and ranks["rows"][0]["rank"] == 1
    assert ranks["peer_wait_time"] > 0.8 * STEPS * 20e6 * (size_for(mpi) - 1)
    activity = ranks["activities"][0]
    # Of four ranks, the one opposite waits as long in the sum as each neighbour does for its message.
    cause = next(cause for cause in ranks["causes"] if cause["kind"] != "collective")
    assert activity["rank"] == 1 and "refine_mesh" in functions_of(activity["path"])
    assert (cause["rank"], cause["kind"], cause["waiting_call"]) == (1, "late sender", "MPI_Waitall")
    assert "swap_edges" in functions_of(cause["path"])
    assert ranks["absences"] == []


@each_mpi
def test_every_message_is_matched_and_counted(slow_job, mpi):
    recording, size = slow_job(mpi), size_for(mpi)
    assert recording.value("SELECT count(*) FROM links WHERE kind = 'message'") == 2 * STEPS * size
    assert recording.value(EARLY_RECEIVES) == 0
    assert recording.value("SELECT count(DISTINCT job) FROM tracks") == 1
    expected = {}
    for rank in range(size):
        for peer, count in (((rank + 1) % size, 64), ((rank - 1) % size, 128)):
            expected[rank, peer] = expected.get((rank, peer), 0) + STEPS * count
    messages = view(recording, "messages")
    assert {(row["from"], row["to"]): row["bytes"] for row in messages["rows"]} == expected
    assert [(row["least"], row["messages"]) for row in messages["sizes"]] == [
        (64, STEPS * size),
        (128, STEPS * size),
    ]
    calls = {row["name"]: row["count"] for row in view(recording, "mpi")["rows"]}
    assert calls["MPI_Allreduce"] == calls["MPI_Waitall"] == STEPS * size
    summary = wavelens("report", recording.path).stdout
    assert f"{size}, with {2 * STEPS * size} messages and" in summary and "exit status 0" in summary


@each_mpi
def test_a_receive_begins_with_its_posting_or_its_probe(tmp_path, mpi):
    recording = mpi.record(tmp_path, 2, mpi.build("tests/e2e/ranks/receives.c"))
    spans = [span for span in mpi_spans(recording) if span["rank"] == 1]
    calls = {span["name"][4:]: span for span in spans if span["category"] == "mpi"}
    posted, *probed = [span for span in spans if "received" in span]
    assert posted["posted_before"] == pytest.approx(calls["Wait"]["ts"] - calls["Irecv"]["ts"], rel=0.01)
    for end, probe, receive in zip(probed, ("Probe", "Mprobe"), ("Recv", "Mrecv"), strict=True):
        assert (end["category"], end["ts"], end["bytes"]) == ("message", calls[probe]["ts"], 4)
        assert end["ts"] + end["dur"] == pytest.approx(calls[receive]["ts"] + calls[receive]["dur"], abs=1e5)
        assert "posted_before" not in end
    ranks = view(recording, "ranks")
    assert ranks["slowest_rank"] == 0 and ranks["peer_wait_time"] > 0.6e9
    assert {cause["waiting_call"] for cause in ranks["causes"]} >= {"MPI_Wait", "MPI_Recv", "MPI_Mrecv"}
    assert [row["bytes"] for row in view(recording, "messages")["rows"]] == [12]


def test_a_delay_that_neighbours_pass_on_is_charged_to_its_origin(tmp_path):
    recording = OPENMPI.record(tmp_path, 8, OPENMPI.build("tests/e2e/ranks/stencil.c"), STEPS, "slow", 5)
    ranks = view(recording, "ranks")
    assert ranks["slowest_rank"] == ranks["activities"][0]["rank"] == 5
    assert ranks["rows"][0]["caused"] > 0.6 * STEPS * 20e6 * 7


def test_the_spread_shows_the_function_that_one_rank_has(slow_job):
    recording = slow_job(OPENMPI)
    [row] = [row for row in view(recording, "spread")["rows"] if row["function"] == "refine_mesh"]
    assert (row["min"], row["max_rank"]) == (0, 1)
    assert row["max"] == pytest.approx(STEPS * 20e6, rel=0.1)
    assert row["mean"] == pytest.approx(row["max"] / 4)
    assert row["deviation"] == pytest.approx(row["max"] * 3**0.5 / 4)
    assert view(recording, "spread", "--across", "threads")["members"] >= 4


@each_mpi
def test_a_rank_that_never_comes_is_named_though_no_rank_finalizes(tmp_path, mpi):
    program = mpi.build("tests/e2e/ranks/stencil.c")
    recording = mpi.record(tmp_path, size_for(mpi), program, 5, "absent", 1, status=None)
    [absence] = view(recording, "ranks")["absences"]
    assert (absence["rank"], absence["call"], absence["entered"]) == (1, "MPI_Allreduce", size_for(mpi) - 1)
    assert "agree" in functions_of(absence["path"]) and "read_forever" in functions_of(absence["last_path"])


@each_mpi
def test_a_hang_is_diagnosed_while_it_lasts_and_after_the_launcher_is_ended(tmp_path, mpi):
    def is_diagnosed():
        result = wavelens("report", tmp_path / "run.wl", "--view", "ranks", "--format", "json", status=None)
        ranks = json.loads(result.stdout or "{}")
        waiting = {row["rank"] for row in ranks.get("open_calls", []) if row["call"] == "MPI_Allreduce"}
        return ranks.get("absent_ranks") == "1" and waiting == set(range(size_for(mpi))) - {1}

    program = mpi.build("tests/e2e/ranks/stencil.c")
    command = [WAVELENS, "record", "-q", "-o", tmp_path / "run.wl", program, "3", "stuck", "1"]
    with subprocess.Popen([*mpi.launcher(size_for(mpi)), *command], stdin=subprocess.DEVNULL) as launcher:
        try:
            deadline = time.monotonic() + 40
            while not is_diagnosed():
                assert time.monotonic() < deadline
                time.sleep(0.5)
        finally:
            launcher.terminate()
    assert is_diagnosed()


@each_mpi
def test_a_rank_is_charged_for_holding_up_senders_broadcasts_and_the_end(tmp_path, mpi):
    recording = mpi.record(tmp_path, 2, mpi.build("tests/e2e/ranks/holdups.c"))
    ranks = view(recording, "ranks")
    late = {
        (row["waiting_call"], row["kind"])
        for row in ranks["causes"]
        if row["rank"] == 1 and row["caused"] > 100e6
    }
    assert late == {
        ("MPI_Wait", "late receiver"),
        ("MPI_Ssend", "late receiver"),
        ("MPI_Bcast", "collective"),
        ("MPI_Finalize", "collective"),
    }
    assert ranks["slowest_rank"] == 1


@each_mpi
@pytest.mark.parametrize(("rank", "offset_ms"), [(0, -10), (1, 40)])
def test_no_receive_precedes_its_send_when_one_clock_is_off(slow_job, tmp_path, mpi, rank, offset_ms):
    real = slow_job(mpi)
    skewed = vary(real, tmp_path / "skewed.wl", "skew", rank, offset_ms * 10**6, 100)
    assert skewed.value(EARLY_RECEIVES) == 0
    assert "before they were sent" not in skewed.losses()
    assert view(skewed, "ranks")["peer_wait_time"] == pytest.approx(
        view(real, "ranks")["peer_wait_time"], rel=0.1
    )

    unaligned = wavelens("query", skewed.path, "--no-align", "--format", "csv", EARLY_RECEIVES)
    assert int(unaligned.stdout.split()[-1]) > 0
    assert "before they were sent" in unaligned.stderr


def test_a_missing_rank_is_named_and_the_rest_reported(slow_job, tmp_path):
    copy = Recording(shutil.copytree(slow_job(OPENMPI).path, tmp_path / "copy.wl"))
    for stream in copy.path.glob("*-rank2.wlstream"):
        stream.unlink()
    [cut] = copy.path.glob("process-*-rank3.wlstream")
    cut.write_bytes(cut.read_bytes()[:-10])
    assert "rank 2 of 4 is missing" in copy.losses() and "rank 3 of 4 is cut short" in copy.losses()
    assert view(copy, "ranks")["rows"][0]["rank"] == 1


@pytest.fixture(scope="module")
def large_job(slow_job, tmp_path_factory):
    return vary(slow_job(OPENMPI), tmp_path_factory.mktemp("large") / "large.wl", "grow", 200)


def digest_of(recording):
    digest = hashlib.sha256()
    for table in ("tracks", "samples", "spans", "links", "frames", "facts", "losses"):
        digest.update(
            wavelens("query", recording.path, "--format", "csv", f"SELECT * FROM {table}").stdout.encode()
        )
    return digest.hexdigest()


def test_merging_gives_the_same_by_threads_by_ranks_and_unasked(large_job):
    index = large_job.path / "merged" / "index"
    unasked = digest_of(large_job)
    assert large_job.value(EARLY_RECEIVES) == 0
    for launcher, threads in (((), 1), ((), 3), (OPENMPI.launcher(3), 1), (MPICH.launcher(2), 2)):
        index.unlink(missing_ok=True)
        result = run(*launcher, WAVELENS, "merge", "--threads", threads, large_job.path)
        assert result.returncode == 0, result.stderr
        [line] = result.stdout.splitlines()
        assert "of 200 ranks, 16,000 messages" in line and "Clocks were moved" in line
        assert list(index.parent.iterdir()) == [index]
        written = index.stat()
        assert digest_of(large_job) == unasked
        assert index.stat().st_ino == written.st_ino, "a reader did the work again"


def test_merging_what_is_no_recording_fails_on_every_rank_and_leaves_nothing(tmp_path):
    result = run(*OPENMPI.launcher(2), WAVELENS, "merge", tmp_path / "none.wl")
    assert result.returncode == 1 and "cannot open" in result.stderr
    result = run(*OPENMPI.launcher(2), WAVELENS, "merge", tmp_path)
    assert result.returncode == 1 and "is not a recording" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_rank_of_another_job_can_merge_alone(slow_job, tmp_path):
    copy = shutil.copytree(slow_job(OPENMPI).path, tmp_path / "copy.wl")
    place = {"OMPI_COMM_WORLD_RANK": "5", "OMPI_COMM_WORLD_SIZE": "8"}
    assert "of 4 ranks" in wavelens("merge", "--alone", copy, env=place).stdout


@pytest.mark.parametrize("name", ["chrome", "perfetto", "otf2", "sqlite", "html"])
def test_a_job_can_be_exported_whole_and_in_part(slow_job, tmp_path, name):
    for number, flags in enumerate([(), ("--rank", "1-2", "--from", "0.4")]):
        output = tmp_path / f"out{number}"
        wavelens("export", slow_job(OPENMPI).path, "--format", name, "-o", output, *flags)
        assert output.stat().st_size > 0
    if name == "chrome":
        events = json.loads((tmp_path / "out0").read_text())["traceEvents"]
        assert sum(event["ph"] == "f" for event in events) >= 2 * STEPS * 4
