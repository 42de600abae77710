"""A folder of rocprofv3's CSV files, as it wrote them or as a spreadsheet saved them."""

import csv
import random
from pathlib import Path

from support.amd_csv import write_csv
from support.amd_run import expectations, random_run, sample_expectations


def write(directory: Path, rng: random.Random) -> dict[str, int]:
    run = random_run(rng)
    write_csv(
        run,
        directory,
        rng.choice(["out", str(run.pid)]),
        delimiter=rng.choice(",;\t"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_NONNUMERIC, csv.QUOTE_MINIMAL]),
    )
    return expectations(run) | sample_expectations(run)
