"""Starts the ranks of a job with the variables that srun and torchrun set."""

import os
import subprocess

from support.product import WAVELENS

# In a shell, the rank under these or any mpirun.
RANK = "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-${RANK:-$SLURM_PROCID}}}"


def srun_variables(rank, count, step=0):
    numbers = {"PROCID": rank, "STEP_NUM_TASKS": count, "NTASKS": count, "JOB_ID": 77, "STEP_ID": step}
    return {f"SLURM_{name}": str(number) for name, number in numbers.items()}


def torchrun_variables(rank, count, step=0):
    """As on several machines with the default rendezvous, where nothing tells one launch from the next."""
    place = {"RANK": str(rank), "WORLD_SIZE": str(count), "LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": "1"}
    return place | {"TORCHELASTIC_RUN_ID": "none", "MASTER_ADDR": "node0", "MASTER_PORT": "29500"}


class Job:
    """One launch, whose ranks start when they are told to."""

    def __init__(self, directory, count, *flags, variables=srun_variables, step=0, prefix=()):
        self.directory = directory
        self.count = count
        self.words = [*prefix, WAVELENS, "record", *flags, "--"]
        self.variables = lambda rank: os.environ | variables(rank, count, step)

    def start(self, rank, *command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [str(word) for word in (*self.words, *command)]
        return subprocess.Popen(
            words, cwd=self.directory, env=self.variables(rank), text=True, start_new_session=True, **pipes
        )

    def hold(self, rank, script=":"):
        """A rank that has run the script, and goes on until `finish`."""
        process = self.start(rank, "sh", "-c", f"{script}; echo running; read line; exit 0")
        assert process.stdout.readline() == "running\n"
        return process

    def run(self, *command):
        return finish(*(self.start(rank, *command) for rank in range(self.count)))


def finish(*ranks):
    """Returns all that they said."""
    said = [rank.communicate(timeout=120)[1] for rank in ranks]
    assert [rank.returncode for rank in ranks] == [0] * len(ranks), said
    return "".join(said)
