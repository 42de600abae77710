"""A rocpd database, with a rank and a GPU's readings over time."""

import random
from pathlib import Path

from support.amd_rocpd import add_readings, rocpd_tables, write_rocpd
from support.amd_run import START, expectations, random_run


def write(directory: Path, rng: random.Random) -> dict[str, int]:
    run = random_run(rng)
    rank = rng.randrange(64)
    watts = [rng.randrange(750) for _ in range(3)]
    tables = rocpd_tables(run, rank)
    add_readings(tables, "device_power", {START + 1000 * i: value for i, value in enumerate(watts)})
    write_rocpd(directory / "out_results.db", tables, suffix=rng.choice([None, ""]))
    return expectations(run) | {
        "select bytes from spans where category = 'copy'": run.copies[0].size,
        "select max(rank) from spans": rank,
        "select cast(sum(value) as int) from counters where name = 'device_power'": sum(watts),
    }
