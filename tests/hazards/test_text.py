"""Names that could be taken for syntax, and secrets."""

import csv
import io
import json
import os
import re
import subprocess

import pytest

from hazards.harness import WORK_MS, program, worker
from support.product import WAVELENS, run
from support.programs import require

NAME = b"=1+\"a';<script>\x1b[2J\n\xff"


def output(*arguments):
    """Fails on invalid UTF-8."""
    return subprocess.run([WAVELENS, *arguments], capture_output=True, check=True).stdout.decode()


def test_odd_names(trial):
    require("objcopy")
    binary = os.fsencode(trial.directory) + b"/" + NAME
    renaming = b"to_be_renamed=" + NAME.replace(b"=", b"@")
    assert run("objcopy", "-g", "--redefine-sym", renaming, program("odd_names.c"), binary).returncode == 0
    profile = trial.compare(binary, NAME[:15])
    path = profile.recording.path

    tables = "samples join frames using (stack) join tracks on id = track"
    sql = f"select distinct name, function, module from {tables}"
    rows = json.loads(output("query", path, sql, "--format", "json"))
    assert {row["name"] for row in rows} == {NAME[:15].decode()}
    assert any(row["module"] and row["module"].endswith("';<script>\x1b[2J\n\\xff") for row in rows)
    assert any("\"a';<script>" in row["function"] for row in rows)

    table = list(csv.reader(io.StringIO(output("query", path, sql, "--format", "csv"))))
    assert [len(row) for row in table] == [3] * (len(rows) + 1)
    assert not any(cell.startswith(("=", "@")) for row in table for cell in row)

    json.loads(output("report", path, "--format", "json"))
    folded = output("export", path, "--format", "folded")
    for text in (output("report", path), output("query", path, sql), folded, profile.recording.result.stderr):
        assert not re.search("[\x00-\x09\x0b-\x1f]", text)
    odd = [ns for frames, ns in profile.stacks.items() if "main" in frames[:-1] and "<script>" in frames[-1]]
    assert sum(odd) / 1e6 == pytest.approx(WORK_MS, rel=0.3)


def unpacked(path):
    """A file's bytes, and those of every zstd frame in it."""
    data = path.read_bytes()
    starts = [match.start() for match in re.finditer(re.escape(b"\x28\xb5\x2f\xfd"), data)]
    frames = [subprocess.run(["zstd", "-dcq"], input=data[at:], capture_output=True).stdout for at in starts]
    return b"".join([data, *frames])


def test_secrets_stay_out(trial):
    require("zstd")
    secrets = {name: "hunter2-secret" for name in ("API_TOKEN", "SLURM_JWT", "OMP_PASSWORD", "CUDA_KEY")}
    environment = {**os.environ, **secrets, "OMP_SCHEDULE": "plain-to-see"}
    profile = trial.compare("env", "DB_PASSWORD=hunter2-secret", worker("work"), "true", env=environment)
    profile.expect("main work")
    content = b"".join(unpacked(path) for path in profile.recording.path.rglob("*") if path.is_file())
    assert b"plain-to-see" in content
    assert b"hunter2" not in content
