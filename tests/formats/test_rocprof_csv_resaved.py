"""CSV files that a spreadsheet or Windows saved again, or that were cut off."""

import csv
import re

import pytest

from support.amd_csv import csv_text
from support.product import Recording, wavelens

START = 1_550_151_853_029_637
ROWS = [
    {"Dispatch_ID": n, "GPU_ID": 0, "Kernel_Name": name, "Grid_Size": 1024, "Workgroup_Size": 64}
    | {"FETCH_SIZE": value, "Start_Timestamp": START + 1000 * n, "End_Timestamp": START + 1010 * n + 5}
    for n, (name, value) in enumerate([('f<"a;b", é>()', 1.125), ("-g", 1552.5625), ("h", 7)])
]
EXPECTED = [('f<"a;b", é>()', 5, 16, 1.125), ("-g", 15, 16, 1552.5625), ("h", 25, 16, 7)]
PLAIN = csv_text(ROWS)


def respelled(spell, **dialect):
    rows = [{k: v if isinstance(v, str) else spell(v) for k, v in row.items()} for row in ROWS]
    return csv_text(rows, quoting=csv.QUOTE_MINIMAL, **dialect)


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def saved(tmp_path, content):
    path = tmp_path / "pmc_perf.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Recording(path)


def kernels(recording):
    value = "(select value from span_values where span = id and lower(name) = '{}')".format
    sql = f"select name, dur, {value('grid_x')} as a, {value('fetch_size')} as b from spans order by ts"
    return [tuple(row.values()) for row in recording.query(sql)]


FORMS = {
    "bom and crlf": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "utf-16 and tabs": csv_text(ROWS, delimiter="\t").encode("utf-16"),
    "decimal commas": respelled(lambda n: str(n).replace(".", ","), delimiter=";"),
    "quoted decimal commas": respelled(lambda n: str(n).replace(".", ",")),
    "thousands by points": respelled(german, delimiter=";"),
    "thousands by commas": respelled(lambda n: f"{n:,}"),
    "thousands by spaces": respelled(lambda n: german(n).replace(".", "\u202f"), delimiter=";"),
    "exponents": respelled(lambda n: f"{n:.3E}" if n == 1024 else n),
    "title and empty rows": "sep=,\nMy run, again\n,,\n" + PLAIN.replace("\n", "\n\n,,,,,,,\n"),
    "letter case": PLAIN.split("\n", 1)[0].lower().replace("_", " ") + "\n" + PLAIN.split("\n", 1)[1],
    "padding": respelled(lambda n: f"  {n}\u00a0").replace(',"f', ',  "f').replace('()",', '()" ,'),
    "defused": respelled(lambda n: f"'{n}").replace("-g", "'-g"),
    "repeated header": PLAIN + PLAIN.split("\n")[0] + "\n",
    "trailing separators": PLAIN.replace("\n", ",,\n"),
    "no last line end": PLAIN.rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_gives_the_same_result(tmp_path, form):
    assert FORMS[form] != PLAIN
    recording = saved(tmp_path, FORMS[form])
    assert kernels(recording) == EXPECTED
    assert recording.losses() == ""


def test_rounded_times_are_named_and_the_counters_stay(tmp_path):
    recording = saved(tmp_path, re.sub(r"\d{16}", "1.55015E+15", PLAIN))
    assert kernels(recording) == [(name, 0, grid, value) for name, _, grid, value in EXPECTED]
    message = wavelens("query", recording.path, "select 1").stderr
    assert re.search(r"spreadsheet has rounded .* line 2 .* '1\.55015E\+15'", message)
    assert "import its columns as text" in message


def test_calls_with_only_rounded_times_fail(tmp_path):
    text = "Domain;Function;Start_Timestamp;End_Timestamp\nHIP_RUNTIME_API;hipFree;8,1097E+14;8,1097E+14\n"
    message = wavelens("report", saved(tmp_path, text).path, status=1).stderr
    assert re.search(r"spreadsheet has rounded .* line 2 .* '8,1097E\+14'", message)


def test_a_rounded_counter_is_named(tmp_path):
    recording = saved(tmp_path, PLAIN.replace("1552.5625", "1.23457E+12"))
    assert re.search(r"rounded a value: first in line 3 .* FETCH_SIZE is '1\.23457E\+12'", recording.losses())


def test_an_ambiguous_number_is_refused(tmp_path):
    text = csv_text(ROWS[:1], delimiter="\t").replace("1.125", "1,125")
    message = wavelens("report", saved(tmp_path, text).path, status=1).stderr
    assert "'1,125' as FETCH_SIZE in line 2, which could be 1125 or 1.125" in message


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("Total,,,3072,192,1560,1,2", "sums the others"),
        ("3,0,,1,1,1,1,2\n", "has no name"),
        ("3,0,f(int, int),1,1,1,1,2", "more cells than the header"),
        ('3,0,"f(in', "cut off in line 5"),
        ("3,0,f,1024", "cut off in line 5"),
        (f"3,0,f,1,1,1,{START},15501", "cut off in line 5"),
    ],
)
def test_a_bad_last_row_is_left_out_and_named(tmp_path, row, fault):
    recording = saved(tmp_path, PLAIN + row)
    assert kernels(recording) == EXPECTED
    assert fault in recording.losses()
    assert "line 5" in recording.losses()


def test_a_cell_that_is_no_number_is_absent_and_named(tmp_path):
    recording = saved(tmp_path, PLAIN.replace("1552.5625", "#DIV/0!"))
    assert kernels(recording)[1] == ("-g", 15, 16, None)
    assert re.search(r"line 3 .* FETCH_SIZE is '#DIV/0!'", recording.losses())


def test_names_with_line_ends_and_bare_quotes(tmp_path):
    text = PLAIN.replace('"-g"', '"two\nlines"').replace('"h"', '"a "bare" quote"')
    assert [row[0] for row in kernels(saved(tmp_path, text))[1:]] == ["two\nlines", 'a "bare" quote']


def test_too_many_columns_are_refused(tmp_path):
    text = "Kernel_Name,GPU_ID" + ",C" * 70_000 + "\nf,0\n"
    assert "more than 65536 columns" in wavelens("report", saved(tmp_path, text).path, status=1).stderr
