"""rocprofv3's JSON, with its tables before or after its records."""

import json
import random
from pathlib import Path

from support.amd_json import json_document
from support.amd_run import expectations, random_run, sample_expectations


def write(directory: Path, rng: random.Random) -> dict[str, int]:
    run = random_run(rng)
    text = json.dumps(json_document(run), sort_keys=rng.random() < 0.5, separators=(",", ":"))
    (directory / "out_results.json").write_text(text)
    copied = {"select bytes from spans where category = 'copy'": run.copies[0].size}
    return expectations(run) | sample_expectations(run) | copied
