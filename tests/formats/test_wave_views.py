"""The views of `report` on a thread trace that the tests write."""

import csv
import json

import pytest

from support.product import wavelens
from support.wave_trace import CODE, address, path_through, wave_along, write_folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    waves = [wave_along(path_through(2, 3)), wave_along(path_through(1, 2), simd=1, begin=1040)]
    names = ["SQ_ACTIVE_INST_VALU", "HITS", "", "", "MISSES"]
    made = write_folder(
        tmp_path_factory.mktemp("run") / "ui_output", waves, others=[(2, 992, 1200)], counters=names
    )
    readings = [[1200, 50, 30, 0, 0, 1, 0], [1400, 100, 10, 0, 0, 1, 0], [1200, 10, 0, 0, 0, 1, 1]]
    (made / "se0_perfcounter.json").write_text(json.dumps({"data": readings}))
    return made


def report(folder, view, *words):
    return json.loads(wavelens("report", folder, "--view", view, "--format", "json", *words).stdout)


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.parametrize(
    ("words", "hits"),
    [
        ([], [2, 2, 3, 3, 3, 8, 8, 3, 3, 0, 2]),
        (["--wave", "1"], [1, 1, 2, 2, 2, 6, 6, 2, 2, 0, 1]),
        (["--thread", "SE0 CU1 SIMD1 slot 0"], [1, 1, 1, 1, 1, 2, 2, 1, 1, 0, 1]),
        (["--wave", "1", "--iteration", "1"], [0, 0, 1, 1, 1, 3, 3, 1, 1, 0, 0]),
        (["--wave", "1", "--iteration", "2"], [0, 0, 1, 1, 1, 3, 3, 1, 1, 0, 0]),
        (["--wave", "1", "--loop", "2", "--iteration", "3"], [0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0]),
    ],
)
def test_instructions_of_all_waves_one_wave_or_one_iteration(folder, words, hits):
    cycles = [100 if text.startswith("s_waitcnt") else 4 for text, _, _ in CODE]
    assert columns(report(folder, "wave-code", *words)["rows"], "text", "hits", "latency") == [
        (text, count, count * each) for (text, _, _), count, each in zip(CODE, hits, cycles, strict=True)
    ]


def test_loops_waits_and_pipes(folder):
    sheet = report(folder, "wave-code", "--wave", "1")
    assert columns(sheet["loops"], "address", "iterations", "cycles") == [
        (hex(address(2)), 2, 2 * 236),
        (hex(address(5)), 6, 6 * 8),
    ]
    assert sorted(columns(sheet["waits"], "operation_address", "address", "stall")) == [
        (hex(address(operation)), hex(address(wait)), stall)
        for operation, wait, stall in [(0, 1, 100), (2, 4, 200), (3, 7, 200)]
    ]
    assert dict(columns(sheet["pipes"], "pipe", "hits")) == {
        "immed": 5,
        "branch": 8,
        "matrix": 6,
        "vmem": 4,
        "smem": 1,
        "message": 1,
    }


def test_steps_are_in_order_with_their_waits(folder):
    rows = report(folder, "wave-steps", "--wave", "2")["rows"]
    assert [row["address"] for row in rows] == [hex(address(line)) for line in path_through(1, 2)]
    assert columns(rows[:4], "cycle", "awaited_at") == [(1040, 1), (1044, None), (1144, 4), (1148, 9)]


def test_waves_that_were_not_traced_have_no_states(folder):
    sheet = report(folder, "waves")
    assert columns(sheet["rows"], "wave", "cycles", "instructions") == [
        (1, 580, 25),
        (2, 336, 12),
        (3, 208, None),
    ]
    assert [row["wait_percent"] for row in sheet["rows"]] == [
        round(50000 / 580, 2),
        round(30000 / 336, 2),
        None,
    ]
    assert columns(sheet["kernels"], "kernel", "waves", "traced", "most_resident") == [
        ("scale(float*)", 3, 2, 3)
    ]


def test_states_and_occupancy_change_at_their_cycles(folder):
    text = wavelens("report", folder, "--view", "wave-states", "--format", "csv").stdout
    rows = columns(csv.DictReader(text.splitlines()), "cycle", "exec", "wait", "resident")
    assert [tuple(map(int, row)) for row in [*rows[:5], rows[-1]]] == [
        (992, 0, 0, 1),
        (1000, 1, 0, 2),
        (1004, 0, 1, 2),
        (1040, 1, 1, 3),
        (1044, 0, 2, 3),
        (1580, 0, 0, 0),
    ]


def test_counters_have_shares_and_formulas(folder):
    rows = report(folder, "wave-counters", "--metric", "HITS / (HITS + MISSES)")["rows"]
    series = {
        name: columns([row for row in rows if row["counter"] == name], "cycle", "value")
        for name in {row["counter"] for row in rows}
    }
    assert series["valu_percent"] == [(1000, 25), (1200, 50), (1400, 0)]
    assert series["HITS / (HITS + MISSES)"] == [(1000, 0.75), (1200, 1), (1400, None)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("wave-code --wave 9", "there is no wave 9"),
        ("wave-steps --wave 3", "were not traced"),
        ("wave-code --wave 1 --iteration 3", "has only 2 iterations"),
        ("wave-code --wave 2 --loop 2 --iteration 1", "ran 1 loop"),
        ("wave-code --iteration 1", "needs --wave"),
        ("flat --wave 1", "is for thread traces"),
        ("wave-counters --metric NONE/2", "has no counter 'NONE'"),
    ],
)
def test_a_wrong_choice_is_named(folder, words, cause):
    assert cause in wavelens("report", folder, "--view", *words.split(), status=2).stderr


def test_the_call_tree_has_the_inlined_lines(folder):
    stacks = wavelens("export", folder, "--format", "folded").stdout.splitlines()
    assert sorted(stacks) == ["scale(float*) 884", "scale(float*);[inlined from dot.h] 32"]
