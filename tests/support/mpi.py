"""Builds and launches programs under either of the MPI libraries that Debian installs side by side."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.product import record
from support.programs import build, require

WRAPPERS = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpifort"}


@dataclass(frozen=True)
class Mpi:
    name: str
    launcher_flags: tuple[str, ...]
    rank_variable: str

    def build(self, source, *flags):
        """Compiles a file, given from the repository's root."""
        return build(source, *flags, compiler=f"{WRAPPERS[Path(source).suffix]}.{self.name}")

    def launcher(self, ranks):
        """The words that go before a command."""
        require(f"mpirun.{self.name}")
        return (f"mpirun.{self.name}", *self.launcher_flags, "-n", str(ranks))

    def record(self, directory, ranks, *command, **options):
        """With one recorder around the launcher."""
        return record(directory, *self.launcher(ranks), *command, **options)


# Ranks that yield can outnumber the cores. MPICH's never do, so give it no more than two.
OPENMPI = Mpi(
    "openmpi",
    ("--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"),
    "OMPI_COMM_WORLD_RANK",
)
MPICH = Mpi("mpich", (), "PMI_RANK")
LIBRARIES = (OPENMPI, MPICH)

# For a test that takes `mpi`.
each_mpi = pytest.mark.parametrize("mpi", LIBRARIES, ids=lambda mpi: mpi.name)


ENDS = ("sent", "received", "collective", "started", "completed")


def mpi_spans(recording):
    """Each with its values, and its `path` of function names from the root. A rank's are in time order."""
    where = "category in ('mpi', 'message')"
    spans = recording.query(f"select * from spans where {where} order by rank, ts, category desc, id")
    by_id = {span["id"]: span for span in spans}
    for row in recording.query(
        f"select span, v.name, value from span_values v join spans on id = span and {where}"
    ):
        by_id[row["span"]][row["name"]] = row["value"]
    paths = defaultdict(tuple)
    stacks = f"select stack from spans where {where}"
    for row in recording.query(
        f"select stack, function from frames where stack in ({stacks}) and kind != 'loop' order by depth"
    ):
        paths[row["stack"]] += (row["function"],)
    return [span | {"path": paths[span["stack"]]} for span in spans]


def messages(spans, end):
    """The bytes of the messages with that end, by communicator, sender, receiver, tag and number."""
    rows = [span for span in spans if end in span]
    sides = ("rank", "peer") if end == "sent" else ("peer", "rank")
    found = {tuple(span[key] for key in ("comm", *sides, "tag", end)): span["bytes"] for span in rows}
    assert len(found) == len(rows), "two messages have one number"
    return found


def assert_collectives_agree(spans):
    """Each was entered by all of its communicator, under one name and with one flow and root."""
    entries = defaultdict(list)
    for span in spans:
        if (number := span.get("collective", span.get("started"))) is not None:
            entries[span["comm"], number].append(span)
    assert entries
    for members in entries.values():
        assert len({(span["name"], span["flow"], span.get("root")) for span in members}) == 1, members
        assert len({span["rank"] for span in members}) == len(members) == members[0]["comm_size"], members
