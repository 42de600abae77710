"""Builds and launches programs under either of the MPI libraries that Debian installs side by side."""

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
