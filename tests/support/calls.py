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


# Of control_flow.cpp.
CONTROL_FLOW = {
    (None, "t_main"): 1,
    ("t_main", "t_recurse"): 1,
    ("t_recurse", "t_recurse"): 1000,
    ("t_recurse", "t_leaf"): 1,
    ("t_main", "t_catch"): 10,
    ("t_catch", "t_pass_through"): 10,
    ("t_pass_through", "t_throw"): 10,
    ("t_pass_through", "t_clean_up"): 10,
    ("t_catch", "t_leaf"): 10,
    ("t_catch", "t_throw"): 10,
    ("t_main", "t_land"): 10,
    ("t_land", "t_above_jump"): 10,
    ("t_above_jump", "t_jump"): 10,
    ("t_land", "t_leaf"): 10,
    ("t_main", "t_tail_start"): 10,
    ("t_tail_start", "t_tail_middle"): 10,
    ("t_tail_middle", "t_tail_end"): 10,
    ("t_main", "t_switch"): 70,
    ("t_switch", "t_leaf"): 30,
    ("t_main", "t_raise"): 10,
    ("t_raise", "t_handler"): 10,
    ("t_handler", "t_leaf"): 10,
    ("t_main", "t_resume"): 12,
    (None, "t_coroutine"): 2,
    ("t_coroutine", "t_yield"): 10,
    ("t_yield", "t_leaf"): 10,
    (None, "t_thread"): 6,
    ("t_thread", "t_leaf"): 6000,
    ("t_thread", "t_quit_thread"): 2,
    ("t_main", "t_fork"): 1,
    (None, "t_in_child"): 1,
}


def check_control_flow(recording):
    assert nesting(recording) == CONTROL_FLOW
    # Their callers rest for 30 ms once they have been left.
    assert (
        recording.value("select count(*) from spans where name in ('t_catch', 't_land') and dur > 30e6") >= 2
    )
    assert (
        recording.value(
            "select count(*) from spans as call join spans as caller using (track) "
            "where call.name in ('t_pass_through', 't_above_jump') and caller.name in ('t_catch', 't_land') "
            "and caller.dur > 30e6 and call.ts between caller.ts and caller.ts + caller.dur "
            "and caller.dur - call.dur > 30e6"
        )
        >= 2
    )
