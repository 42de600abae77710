"""ui_output folders that the tests write."""

import json

import pytest

from support.product import Recording, wavelens
from support.wave_trace import CODE, IMMED, START, VMEM, address, path_through, wave_along, write_folder

AWAITED = """select step.value as step, wait.value as wait
             from span_values step join span_values wait using (span)
             where step.name = 'step' and wait.name = 'awaited_at' order by 1"""


@pytest.fixture
def folder(tmp_path):
    waves = [wave_along(path_through(2, 3)), wave_along(path_through(1, 2), simd=1, begin=1040)]
    return write_folder(tmp_path / "ui_output_agent_7_dispatch_1", waves, others=[(2, 992, 1200)])


def test_every_instruction_is_listed_with_its_source(folder):
    rows = Recording(folder).query("select * from instructions where metric = 'hits' order by address")
    assert [row["text"] for row in rows] == [text for text, _, _ in CODE]
    assert [row["value"] for row in rows] == [2, 2, 3, 3, 3, 8, 8, 3, 3, 0, 2]
    assert {(row["module"], row["function"]) for row in rows} == {("code object 2", "scale(float*)")}
    assert (rows[5]["address"], rows[5]["file"], rows[5]["line"]) == (address(5), "/src/dot.h", 9)
    frames = Recording(folder).query(f"select * from frames where stack = {rows[5]['stack']} order by depth")
    assert [(row["kind"], row["line"]) for row in frames] == [("gpu", 7), ("inline", 9)]


def test_a_cycle_is_a_nanosecond(folder):
    rows = Recording(folder).query(
        """select ts, dur, value, tracks.name, kind from spans join span_values on span = spans.id
           join tracks on tracks.id = track where span_values.name = 'begin_cycle' order by ts"""
    )
    assert [tuple(row.values()) for row in rows] == [
        (0, 208, 992, "SE0 CU2 SIMD0 slot 0", "wave_slot"),
        (8, 580, 1000, "SE0 CU1 SIMD0 slot 0", "wave_slot"),
        (48, 336, 1040, "SE0 CU1 SIMD1 slot 0", "wave_slot"),
    ]
    assert "each is shown as 1 ns" in wavelens("report", folder).stdout


@pytest.mark.parametrize(
    ("generation", "texts", "awaited"),
    [
        (
            9,
            ["global_load_dword", "global_store_dword", "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"],
            {0: 2, 1: 3},
        ),
        (9, ["ds_read_b32", "s_load_dword", "s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(0)"], {0: 3, 1: 3}),
        (9, ["flat_load_dword", "s_waitcnt vmcnt(0) lgkmcnt(0)"], {0: 1}),
        (
            11,
            ["global_store_b32", "global_load_b32", "s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0x0"],
            {0: 3, 1: 2},
        ),
        (12, ["s_load_b32", "ds_load_b32", "s_wait_dscnt 0x0", "s_wait_kmcnt 0x0"], {0: 3, 1: 2}),
        (
            12,
            ["global_load_b32", "global_load_b32", "ds_load_b32", "s_wait_loadcnt_dscnt 0x100"],
            {0: 3, 2: 3},
        ),
    ],
)
def test_a_memory_operation_names_the_wait_that_blocks_on_it(tmp_path, generation, texts, awaited):
    code = [(text, IMMED if text.startswith("s_wait") else VMEM, "") for text in texts]
    write_folder(tmp_path, [wave_along(range(len(code)), code=code)], code, generation=generation)
    recording = Recording(tmp_path)
    assert {row["step"]: row["wait"] for row in recording.query(AWAITED)} == awaited
    assert recording.value("select count(*) from links") == len(set(awaited.values()))


def test_dispatches_are_processes_and_begin_with_the_files_beside_them(tmp_path):
    for dispatch in (1, 2):
        write_folder(
            tmp_path / f"ui_output_agent_7_dispatch_{dispatch}", [wave_along(path_through(dispatch, 1))]
        )
    (tmp_path / "9_kernel_trace.csv").write_text(
        "Kind,Agent_Id,Queue_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n"
        "KERNEL_DISPATCH,1,1,1,scale,1,810970000000000,810970000002000\n"
    )
    recording = Recording(tmp_path)
    assert recording.query(
        "select category, ts from spans where category in ('kernel', 'wave') order by 1"
    ) == [{"category": category, "ts": 0} for category in ("kernel", "wave", "wave")]
    assert (
        recording.value("select count(*) from tracks where kind = 'process' and name like 'ui_output%'") == 2
    )
    assert (
        recording.value(
            f"select sum(value) from instructions where address = {address(2)} and metric = 'hits'"
        )
        == 3
    )


def test_without_a_wave_the_totals_are_those_of_the_listing(folder):
    (folder / "se0_sm1_sl0_wv0.json").unlink()
    recording = Recording(folder)
    assert recording.value(f"select value from instructions where address = {START} and metric = 'hits'") == 2
    assert "whose file is missing" in recording.losses() and "no wave's file has" in recording.losses()


def test_an_old_listing_alone_has_no_stall(tmp_path):
    write_folder(tmp_path, [wave_along(path_through(1, 1))], is_old=True)
    metrics = Recording(tmp_path / "code.json").query("select distinct metric from instructions order by 1")
    assert [row["metric"] for row in metrics] == ["hits", "latency"]


def test_without_the_listing_waves_keep_their_times(folder):
    (folder / "code.json").unlink()
    recording = Recording(folder)
    assert recording.value("select sum(dur) from spans where name = '[unknown instruction]'") == 580 + 336
    assert "whose code is not in the trace" in recording.losses()


@pytest.mark.parametrize(
    ("text", "words"), [("", "is missing or unreadable"), ('{"0": [[NaN]]}', "'NaN' in place of a number")]
)
def test_bad_occupancy_is_a_loss(folder, text, words):
    (folder / "occupancy.json").write_text(text)
    assert Recording(folder).value("select count(*) from spans where category = 'wave'") == 2
    assert words in Recording(folder).losses()


def test_a_cut_wave_keeps_what_came_before(folder):
    file = folder / "se0_sm1_sl0_wv0.json"
    file.write_text(file.read_text().partition(', "simd"')[0])
    recording = Recording(folder)
    in_slot = (
        "select count(*) from spans join tracks on tracks.id = track where tracks.name like '%CU1 SIMD1%'"
    )
    assert recording.value(in_slot) == 1 + len(path_through(1, 2))
    assert "is cut off" in recording.losses()


@pytest.mark.parametrize(
    ("reasons", "expected"),
    [
        (
            [0, 0, 1, 4],
            {"samples": 7, "issued": 2, "stalled": 5, "stalled_dependency": 1, "stalled_memory": 4},
        ),
        ([0, 0, 0, 0], {"samples": 7}),
    ],
)
def test_pc_samples(tmp_path, reasons, expected):
    rows = [
        [text, 0, i, "a.hip:1", 1, 256, 0, 0, 0, 0, 0, 0, []] for i, text in enumerate(["; k", "s_nop 0"])
    ]
    rows.append(["s_waitcnt vmcnt(0)", 0, 2, "a.hip:2", 1, 260, 0, 0, 0, 0, 2, 5, reasons])
    (tmp_path / "code.json").write_text(json.dumps({"code": rows}))
    found = Recording(tmp_path).query("select address, metric, value from instructions")
    assert {row["metric"]: row["value"] for row in found if row["address"] == 260} == expected
    assert [row for row in found if row["address"] == 256] == [
        {"address": 256, "metric": "samples", "value": 0}
    ]
    assert Recording(tmp_path).stacks("gpu_samples") == {("k",): 7}


def test_wave_slots_come_back_from_perfetto(folder, tmp_path):
    wavelens("export", folder, "--format", "perfetto", "-o", tmp_path / "waves.pftrace")
    question = """select category, count(*), sum(dur) from spans join tracks on tracks.id = track
                  where kind = 'wave_slot' group by 1"""
    assert Recording(tmp_path / "waves.pftrace").query(question) == Recording(folder).query(question) != []
