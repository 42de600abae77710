"""What the tests of report, query and export share. Recordings are made once, and must not be changed."""

import csv
import io
import json

import pytest

from support.product import record, wavelens
from support.programs import build

VIEWS = ["summary", "top-down", "bottom-up", "flat", "lines", "threads", "kernels"]
_recordings = {}


def _recorded(tmp_path_factory, name, *arguments, flags=(), status=0):
    if (name, arguments) not in _recordings:
        program = build(f"tests/e2e/reading/{name}", *flags)
        directory = tmp_path_factory.mktemp("recorded")
        _recordings[name, arguments] = record(directory, program, *arguments, status=status)
    return _recordings[name, arguments]


@pytest.fixture
def workload(tmp_path_factory):
    return _recorded(tmp_path_factory, "workload.cpp", status=3)


@pytest.fixture
def long_workload(tmp_path_factory):
    """Long enough for a stream to have several chunks."""
    return _recorded(tmp_path_factory, "workload.cpp", 2500, status=3)


@pytest.fixture
def odd_names(tmp_path_factory):
    return _recorded(tmp_path_factory, "odd_names.c", flags=["-g0"])


def report(recording, view, *flags):
    return json.loads(wavelens("report", recording.path, "--view", view, "--format", "json", *flags).stdout)


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def as_csv_cells(rows):
    return [{name: "" if value is None else str(value) for name, value in row.items()} for row in rows]
