"""Builds programs to trace, and reads their calls back."""

import json
from collections import Counter

from support.product import ROOT, record, run, wavelens
from support.programs import build

CHOSEN = ("--trace", "^t_")


def spans_of(recording):
    return recording.query(
        "select track, ts, dur, name from spans where category = 'function' order by track, ts, dur desc"
    )


def nesting(recording):
    """How often each function was called directly inside each other, or inside None. No two calls on a track
    may overlap unless one holds the other."""
    pairs = Counter()
    open_calls = []
    for span in spans_of(recording):
        while open_calls and (
            open_calls[-1]["track"] != span["track"]
            or open_calls[-1]["ts"] + open_calls[-1]["dur"] <= span["ts"]
        ):
            open_calls.pop()
        caller = open_calls[-1] if open_calls else None
        assert caller is None or span["ts"] + span["dur"] <= caller["ts"] + caller["dur"], (caller, span)
        pairs[caller and caller["name"], span["name"]] += 1
        open_calls.append(span)
    return dict(pairs)


def timed(recording):
    rows = recording.query("select name, count(*) as n from spans where category = 'function' group by name")
    return {row["name"]: row["n"] for row in rows}


def untimed(recording):
    return {path[-1]: count for path, count in recording.stacks("untimed_calls").items()}


def dry_run(program, *flags):
    return json.loads(wavelens("record", *flags, "--trace-dry-run=json", "--", program).stdout)


def program(name, *flags, compiler=None):
    return build(f"tests/e2e/trace/{name}", f"-I{ROOT / 'include'}", *flags, compiler=compiler)


def library(name, *flags):
    return program("library.c", "-shared", "-fPIC", "-fno-semantic-interposition", f"-DNAME={name}", *flags)


def trace(directory, *command, flags=CHOSEN):
    """The program must print what it does alone."""
    recording = record(directory, *command, flags=("-q", *flags))
    assert recording.result.stdout == run(*command).stdout
    return recording
