"""What is recorded of MPI calls, under both families of libraries and from each language."""

import functools
import json
import re
from collections import Counter

import pytest

from support.mpi import ENDS, MPICH, OPENMPI, assert_collectives_agree, each_mpi, messages, mpi_spans
from support.product import ROOT, cpu_under, is_whole, run, wavelens
from support.programs import build

ALL, FROM_ROOT, TO_ROOT, LOOSE = range(4)
FORTRAN = ("-cpp", "-fno-inline", "-fno-optimize-sibling-calls", "-fallow-argument-mismatch", "-w")
LANGUAGES = {
    "c": ("basics.c",),
    "c-bound-at-load": ("basics.c", "-fno-plt", "-no-pie", "-fno-pie", "-Wl,-z,now,-z,relro"),
    "mpif.h": ("basics.f90", *FORTRAN, "-DMPIF_H"),
    "use-mpi": ("basics.f90", *FORTRAN, "-DUSE_MPI"),
    "use-mpi_f08": ("basics.f90", *FORTRAN, "-DUSE_MPI_F08"),
}


def program(mpi, name, *flags):
    return mpi.build(f"tests/e2e/mpi/{name}", f"-I{ROOT}/include", *flags)


def brief(span):
    """One line that has all but the times, the communicator's id and a collective's details."""
    values = [
        f"{key}={span[key]}"
        for key in ("bytes", "peer", "tag", *ENDS, "one_sided")
        if span.get(key) is not None
    ]
    return " ".join([span["name"][4:] if span["category"] == "mpi" else "+", *values])


def of_step(spans, step, rank=None):
    return [span for span in spans if step in span["path"] and rank in (None, span["rank"])]


def briefs(spans, step, rank):
    return [brief(span) for span in of_step(spans, step, rank) if "polls" not in span]


def basics(rank):
    peer = 1 - rank
    end = "received" if rank else "sent"
    return {
        "ping": [
            f"{'Recv' if rank else 'Send'} bytes={40 * (i + 1)} peer={peer} tag=7 {end}={i}" for i in range(3)
        ],
        "halo": [
            f"Irecv peer={peer} tag=1",
            f"Irecv peer={peer} tag=2",
            f"Isend bytes=20 peer={peer} tag=2 sent=0",
            f"Send bytes=24 peer={peer} tag=1 sent=0",
            "Waitall bytes=44",
            f"+ bytes=24 peer={peer} tag=1 received=0",
            f"+ bytes=20 peer={peer} tag=2 received=0",
        ],
        "together": [
            f"Bcast bytes={32 * rank} collective=0",
            "Allreduce bytes=12 collective=1",
            "Allgather bytes=8 collective=2",
            "Ibarrier started=3",
            "Wait completed=3",
        ],
        "reversed": [
            "Comm_split collective=4",
            f"{'Recv' if rank else 'Ssend'} bytes=4 peer={peer} tag=7 {end}=0",
            "Comm_free",
        ],
        "remote": [
            "Win_create collective=5",
            "Win_fence collective=0",
            "Get bytes=16 peer=0 one_sided=-1" if rank else "Put bytes=36 peer=1 one_sided=1",
            "Win_fence collective=1",
            "Win_free collective=2",
        ],
        "stored": [
            "File_open collective=6",
            "File_write_at_all bytes=80 collective=0",
            "File_sync collective=1",
            "Barrier collective=7",
            "File_read_at bytes=60",
            "File_close collective=2",
        ],
    }


def assert_basics(recording, in_front=()):
    assert recording.result.stdout == "6\n"
    spans = mpi_spans(recording)
    for rank in range(2):
        found = {}
        for span in (span for span in spans if span["rank"] == rank):
            assert is_whole(span["path"])
            caller = next(name for name in reversed(span["path"]) if name not in in_front)
            found.setdefault(caller.split("::")[-1], []).append(brief(span))
        expected = basics(rank)
        assert {step: found.pop(step, None) for step in expected} == expected
        assert sum(found.values(), []) == ["Init_thread", "Finalize collective=0"]
    assert messages(spans, "sent") == messages(spans, "received")
    assert_collectives_agree(spans)
    assert len({span["comm"] for span in spans if "comm" in span}) == 5
    assert {span["comm"] for span in spans if span["name"] == "MPI_Bcast"} == {0}
    assert recording.query("select reason from losses where source = 'mpi'") == []


@each_mpi
@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_gives_the_same_calls(tmp_path, mpi, language):
    assert_basics(mpi.record(tmp_path, 2, program(mpi, *LANGUAGES[language]), cwd=tmp_path))


@each_mpi
def test_the_other_probes_change_nothing(tmp_path, mpi):
    flags = ("-F", "10000", "--heap", "--io", "--locks")
    assert_basics(mpi.record(tmp_path, 2, program(mpi, "basics.c"), flags=flags, cwd=tmp_path))


def test_the_calls_that_romio_makes_are_not_the_programs(tmp_path, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_io", "^ompio")
    assert_basics(OPENMPI.record(tmp_path, 2, program(OPENMPI, "basics.c"), cwd=tmp_path))


@each_mpi
@pytest.mark.parametrize("is_shared", [True, False], ids=["shared", "linked-in"])
def test_another_tool_keeps_working(tmp_path, mpi, is_shared):
    tool = program(mpi, "tool.c", "-shared", "-fPIC") if is_shared else ROOT / "tests/e2e/mpi/tool.c"
    recording = mpi.record(tmp_path, 2, program(mpi, "basics.c", tool), cwd=tmp_path)
    assert sorted(re.findall(r"the tool saw (\d+)", recording.result.stderr)) == ["1", "4"]
    assert_basics(recording, in_front=() if is_shared else ("MPI_Send",))


def test_a_library_that_comes_later_takes_no_part_of_a_callers_imports(tmp_path):
    caller = program(MPICH, "lazy_caller.c", "-shared", "-fPIC", "-Wl,-z,lazy")
    rival = program(MPICH, "lazy_caller.c", "-shared", "-fPIC", "-DRIVAL", "-Wl,--as-needed")
    recording = MPICH.record(tmp_path, 1, build("tests/e2e/openmp/late_runtime.c", "-ldl"), caller, rival)
    assert int(recording.result.stdout) >= 3


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    @functools.cache
    def record(mpi, name, ranks=2):
        recording = mpi.record(tmp_path_factory.mktemp("mpi"), ranks, program(mpi, name))
        return recording, mpi_spans(recording)

    return record


@each_mpi
@pytest.mark.parametrize(
    ("step", "count"),
    {
        "backwards": 6,
        "crowd": 300,
        "shuffled": 300,
        "every_way": 14,
        "persistent": 3,
        "probed": 3,
        "cancelled": 1,
        "to_nobody": 1,
        "swapped": 2,
    }.items(),
)
def test_messages_are_numbered_in_the_order_of_matching(recorded, mpi, step, count):
    spans = of_step(recorded(mpi, "messages.c")[1], step)
    received = messages(spans, "received")
    assert len(received) == count
    assert received == messages(spans, "sent")
    assert [key[-1] + 1 for key in received] == list(received.values())


@each_mpi
def test_a_message_is_on_the_call_that_starts_or_completes_it(recorded, mpi):
    _, spans = recorded(mpi, "messages.c")
    assert Counter(span["name"][4:] for span in of_step(spans, "every_way") if "received" in span) == {
        **dict.fromkeys(("Waitany", "Waitsome", "Testall", "Testany", "Testsome"), 2),
        "Test": 1,
        "Waitall": 3,
    }
    assert briefs(spans, "persistent", 0) == [
        *["Send_init peer=1 tag=5"] * 3,
        "Start bytes=1 peer=1 tag=5 sent=0",
        "Startall bytes=5",
        "+ bytes=2 peer=1 tag=5 sent=1",
        "+ bytes=3 peer=1 tag=5 sent=2",
        "Waitall",
        *["Request_free"] * 3,
    ]
    assert briefs(spans, "probed", 1) == [
        "Probe peer=0 tag=6",
        "Mprobe peer=0 tag=6",
        "Improbe peer=0 tag=6",
        "Recv bytes=3 peer=0 tag=6 received=2",
        "Imrecv peer=0 tag=6",
        "Wait bytes=2 peer=0 tag=6 received=1",
        "Mrecv bytes=1 peer=0 tag=6 received=0",
    ]
    assert briefs(spans, "freed", 1)[1:] == ["Request_free", "Recv bytes=2 peer=0 tag=8 received=1"]


@each_mpi
def test_a_number_that_had_to_be_guessed_is_a_loss(recorded, mpi):
    recording, spans = recorded(mpi, "messages.c")
    assert list(messages(of_step(spans, "forgotten"), "received").values()) == [2]
    [loss] = recording.query("select reason, count from losses where source = 'mpi'")
    assert ("wildcard" in loss["reason"], loss["count"]) == (True, 1)


@each_mpi
def test_a_call_that_fails_takes_no_number_and_a_truncated_receive_does(recorded, mpi):
    _, spans = recorded(mpi, "messages.c")
    for rank in range(2):
        found = briefs(spans, "failing", rank)
        assert found[:4] + found[7:] == ["Ssend", "Send", "Recv", "Bcast", "Barrier collective=0"]
        assert [line[-2:] for line in found[4:7]] == ["=0", "=1", "=2"]


@each_mpi
def test_polls_that_find_nothing_are_counted_in_few_spans(recorded, mpi):
    recording, spans = recorded(mpi, "messages.c")
    spans = of_step(spans, "polling", 1)
    for name in ("MPI_Test", "MPI_Iprobe"):
        own = [span for span in spans if span["name"] == name]
        assert sum(span.get("polls", 1) for span in own) == int(recording.result.stdout)
        assert len(own) <= (spans[-1]["ts"] - spans[0]["ts"]) / 9e6 + 3
        assert {span["path"][-1] for span in own} == {"polling"}
    assert [brief(span) for span in spans if "polls" not in span][
        -1
    ] == "Test bytes=1 peer=0 tag=12 received=0"


@each_mpi
def test_the_view_counts_every_poll_as_a_call(recorded, mpi):
    recording, spans = recorded(mpi, "messages.c")
    polls = [span.get("polls", 1) for span in spans if span["name"] == "MPI_Iprobe"]
    report = json.loads(wavelens("report", recording.path, "--view", "mpi", "--format", "json").stdout)
    assert {row["name"]: row["count"] for row in report["rows"]}["MPI_Iprobe"] == sum(polls) > len(polls)


@each_mpi
def test_samples_have_the_function_under_its_caller(recorded, mpi):
    recording, _ = recorded(mpi, "messages.c")
    stacks = recording.stacks()
    below = Counter()
    for path, value in stacks.items():
        if "waiting" in path[:-1]:
            below[path[path.index("waiting") + 1]] += value
    assert below["MPI_Barrier"] > 0.8 * cpu_under(stacks, "waiting") > 0, below
    # Before main, a sample may find the loader starting the probe.
    ours = "select function from frames where module like '%libwavelens_mpi%'"
    assert recording.query(f"{ours} and stack in (select stack from frames where function = 'main')") == []


COLLECTIVE_RUNS = pytest.mark.parametrize(
    ("mpi", "size"), [(OPENMPI, 4), (MPICH, 2)], ids=["openmpi", "mpich"]
)


def shares(spans, step, rank):
    found = of_step(spans, step, rank)
    return {
        span["name"][4:]: (span["bytes"], span["flow"], span.get("root")) for span in found if "flow" in span
    }


@COLLECTIVE_RUNS
def test_a_collective_has_the_bytes_that_its_rank_contributes(recorded, mpi, size):
    _, spans = recorded(mpi, "collectives.c", size)
    assert_collectives_agree(spans)
    rising = size * (size + 1) // 2
    for rank in range(size):
        assert shares(spans, "blocks", rank) == {
            "Reduce": (16, TO_ROOT, 1),
            "Scan": (12, LOOSE, None),
            "Gather": (12, TO_ROOT, 1),
            "Gatherv": (4 * (rank + 1), LOOSE, None),
            "Scatter": (8 * size * (rank == 1), FROM_ROOT, 1),
            "Scatterv": (4 * rising * (rank == 0), LOOSE, None),
            "Allgatherv": (4 * (rank + 1), ALL, None),
            "Alltoall": (8 * size, ALL, None),
            "Alltoallv": (4 * rising, LOOSE, None),
            "Alltoallw": (2 * rising, LOOSE, None),
            "Reduce_scatter": (4 * rising, LOOSE, None),
            "Reduce_scatter_block": (8 * size, ALL, None),
            "Allreduce": (0, LOOSE, None),
        }
        assert briefs(spans, "overlapped", rank) == [
            f"Ibcast bytes={48 * (rank == 0)} started=13",
            "Iallreduce bytes=20 started=14",
            "Waitall",
            "+ completed=13",
            "+ completed=14",
        ]
        found = of_step(spans, "neighbours", rank)
        assert [span["bytes"] for span in found if "Neighbor" in span["name"]] == [24, 12, 8]


@COLLECTIVE_RUNS
def test_ranks_in_any_communicator_are_those_of_the_world(recorded, mpi, size):
    _, spans = recorded(mpi, "collectives.c", size)
    sent = messages(spans, "sent")
    assert sent == messages(spans, "received")
    assert sorted(key[1:3] for key in sent) == [(rank, rank ^ 1) for rank in range(size)]
    for rank in range(size):
        found = shares(spans, "halves", rank)
        top = size - 2 + rank % 2
        assert found["Bcast"] == (4 * (rank == top), FROM_ROOT, top)
        assert found["Reduce"] == (28 * (rank % 2), LOOSE, None)
        assert found["Gather"] == (4, TO_ROOT, size - 2)
        assert briefs(spans, "passive", rank)[1:-1] == [
            f"Win_lock peer={(peer := (rank + 1) % size)}",
            f"Accumulate bytes=12 peer={peer} one_sided=1",
            f"Get_accumulate bytes=8 peer={peer} one_sided=-1",
            f"Fetch_and_op bytes=4 peer={peer} one_sided=1",
            f"Win_unlock peer={peer}",
        ]
    broadcasts = [span for span in of_step(spans, "grouped") if "root" in span]
    assert [(span["collective"], span["root"]) for span in broadcasts] == [(0, 1)] * 4
    assert len({span["comm"] for span in broadcasts}) == 2


def test_large_counts_and_persistent_collectives(recorded):
    _, spans = recorded(MPICH, "collectives.c", 2)
    assert [re.sub(r" collective=\d+", "", line) for line in briefs(spans, "newer", 1)] == [
        "Alltoallv_c bytes=16",
        "Allreduce_init",
        *(line for i in range(2) for line in (f"Start bytes=12 started={i}", f"Wait completed={i}")),
        "Request_free",
    ]


def live(directory, mpi, way, **options):
    return mpi_spans(mpi.record(directory, 2, program(mpi, "lives.c"), way, **options))


@each_mpi
def test_threads_share_the_numbers_and_each_others_requests(tmp_path, mpi):
    spans = live(tmp_path, mpi, "threads")
    received = messages(spans, "received")
    assert len(received) == 2 * (3 * 300 + 1)
    assert received == messages(spans, "sent")
    assert [key[-1] % 200 + 1 for key in received] == list(received.values())
    assert len({span["tid"] for span in spans if "received" in span}) == 2 * 4


@each_mpi
def test_numbers_go_on_through_a_pause(tmp_path, mpi):
    spans = of_step(live(tmp_path, mpi, "paused"), "paused")
    assert messages(spans, "sent") == messages(spans, "received")
    assert [(span["received"], span["bytes"]) for span in spans if "received" in span] == [
        (5, 6),
        (6, 7),
        (7, 8),
    ] * 2
    assert [span["collective"] for span in spans if "collective" in span] == [5, 6, 7] * 2


@each_mpi
def test_a_killed_rank_keeps_the_call_that_it_was_in(tmp_path, mpi):
    spans = live(tmp_path, mpi, "killed", status=None)
    spans = [span for span in spans if "unfinished" in span and span["category"] == "mpi"]
    assert [brief(span) for span in spans] == ["Allreduce bytes=4 collective=1", "Recv peer=0 tag=5"]
    assert [span["path"][-1] for span in spans] == ["killed"] * 2
    assert spans[0]["dur"] > 0


@each_mpi
def test_the_library_may_call_the_program_back(tmp_path, mpi):
    spans = live(tmp_path, mpi, "called_back")
    received = messages(spans, "received")
    assert len(received) == 4
    assert received == messages(spans, "sent")
    for rank in range(2):
        [left] = [span for span in spans if span["rank"] == rank and "unfinished" in span]
        [last] = [span for span in spans if span["rank"] == rank and span["name"] == "MPI_Finalize"]
        assert left["name"] == "MPI_Ssend"
        assert left["ts"] + left["dur"] <= last["ts"]
        assert "mpi_finalize" in " ".join(of_step(spans, "say_farewell", rank)[0]["path"]).lower()


def test_a_message_to_another_job_has_bytes_and_no_number(tmp_path):
    spans = live(tmp_path, OPENMPI, "spawning")
    assert sorted(brief(span) for span in spans if "tag" in span) == [
        "Recv bytes=4 tag=6",
        "Send bytes=4 tag=6",
    ]


def test_a_session_with_no_world_is_a_loss(tmp_path):
    recording = MPICH.record(tmp_path, 2, program(MPICH, "lives.c"), "in_session")
    assert "only a session was open" in recording.losses()
    assert [span["name"] for span in mpi_spans(recording)] == ["MPI_Session_init"] * 2


@each_mpi
def test_an_error_handler_may_throw(tmp_path, mpi):
    recording = mpi.record(tmp_path, 1, program(mpi, "throwing.cpp", "-DOMPI_SKIP_MPICXX"))
    assert recording.result.stdout == "caught 100\n"
    assert Counter(span["name"] for span in mpi_spans(recording))["MPI_Ssend"] == 100


# What each letter of a signature may be in a prototype, with a star for each pointer or array.
TYPES = {
    "B": r"void\*",
    "nm": "int|MPI_Count",
    "NM": r"(int|MPI_Count)\*",
    "tu": "MPI_Datatype",
    "TU": r"MPI_Datatype\*",
    "O": "MPI_Op",
    "pgPGk": "int",
    "c": "MPI_Comm|MPI_Win",
    "f": "MPI_File",
    "xD": r"(MPI_Comm|MPI_Win)\*",
    "XF": r"MPI_File\*",
    "CJ": r"MPI_Comm\*",
    "rq": r"MPIO?_Request\*",
    "e": r"MPI_Message\*",
    "lioI": r"int\*",
    "sS": r"MPI_Status\*",
    ".": "(?!double$|float$).*",
}
NAMES = {
    "p": "dest|root|(target_)?rank|source",
    "P": "source",
    "g": "(send)?tag",
    "G": "(recv)?tag",
    "l": "flag",
}


@each_mpi
def test_the_probes_facts_agree_with_the_real_header(mpi):
    checker = program(
        mpi, "abi.cpp", "-std=c++20", f"-I{ROOT}/src", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"
    )
    result = run(*mpi.launcher(1), checker)
    assert result.returncode == 0, result.stderr
    header = run(f"mpicc.{mpi.name}", "-E", "-P", "-x", "c", "-", input="#include <mpi.h>").stdout
    prototypes = dict(re.findall(r"\bint\s+(MPI_\w+)\s*\(([^()]*)\)", header))
    table = dict(line.split(":") for line in result.stdout.split())
    shared = table.keys() & prototypes.keys()
    assert len(shared) > 150
    for name in shared:
        parameters = [] if prototypes[name] == "void" else prototypes[name].split(",")
        assert len(parameters) == len(table[name]), name
        for letter, text in zip(table[name], parameters, strict=True):
            words = re.findall(r"\w+", text.replace("const ", ""))
            [pattern] = [pattern for letters, pattern in TYPES.items() if letter in letters]
            assert re.fullmatch(pattern, words[0] + "*" * len(re.findall(r"[*\[]", text))), (name, text)
            assert re.fullmatch(NAMES.get(letter, ".*"), words[-1]), (name, text)
