"""The exports that are tables: SQLite, rocpd, and rocprofv3's CSV."""

import csv
import json
import re
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from e2e.reading import recordings
from formats.exporting import Part, from_first
from formats.makers import perfetto
from formats.protobuf import schema
from support.corpus import CORPUS, needs_corpus
from support.product import ROOT, Recording

odd_names = recordings.odd_names


def rows(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize("name", ["ranks", "opencl", "totals"])
def test_sqlite_answers_as_query_does(runs, tmp_path, name):
    part = Part(runs(name), tmp_path)
    database = part.export("sqlite")
    assert rows(database, "pragma integrity_check") == [("ok",)]
    tables = {name for (name,) in rows(database, "select name from sqlite_master where type = 'table'")}
    assert tables - {"sqlite_stat1"} == set(
        re.findall(r"^\| `(\w+)\(", (ROOT / "docs/sql.md").read_text(), re.M)
    )
    for table in tables - {"sqlite_stat1", "facts"}:
        assert Counter(rows(database, f"select * from {table}")) == Counter(
            part.rows(f"select * from {table}")
        ), table
        columns = f"select name, upper(type) from pragma_table_info('{table}')"
        assert rows(database, columns) == part.rows(columns)
    facts = dict(rows(database, "select * from facts"))
    assert facts.items() >= dict(part.rows("select * from facts")).items() and "start_unix_ns" in facts
    plan = rows(database, "explain query plan select * from frames where stack = 5")
    assert "USING INDEX" in plan[0][-1]


def test_a_part_in_sqlite_refers_to_nothing_outside_it(part):
    database = part.export("sqlite")
    for table in ("spans", "links", "counters"):
        assert Counter(rows(database, f"select * from {table}")) == Counter(
            part.rows(f"select * from kept_{table}")
        )
    totals = "select metric, stack, sum(value) from {} where value > 0 group by 1, 2"
    assert rows(database, totals.format("samples")) == part.rows(totals.format("kept_samples"))
    values = "select count(*) from span_values where span in (select id from kept_spans)"
    assert rows(database, "select count(*) from span_values") == part.rows(values)

    def ids(*sources):
        return {value for source in sources for (value,) in rows(database, f"select {source}")} - {None}

    assert ids("stack from samples", "stack from spans") == ids("stack from frames")
    assert ids("track from samples", "track from spans", "track from counters", "parent from tracks") <= ids(
        "id from tracks"
    )
    assert ids("span from projections") <= ids("id from spans")
    assert part.rank is None or ids("rank from tracks") == {part.rank}


def test_names_that_are_not_utf8_can_be_read_from_sqlite(odd_names, tmp_path):
    names = rows(Part(odd_names, tmp_path).export("sqlite"), "select function from frames")
    assert ("red\x1b[31m\\xff",) in names


def amd_script(name, database):
    facts = dict(rows(database, "select tag, value from rocpd_metadata"))
    text = schema(f"rocpd/{name}.sql").read_text()
    return text.replace("{{uuid}}", facts["uuid"]).replace("{{guid}}", facts["guid"])


@pytest.fixture
def rocpd(part):
    """The export's rows in AMD's own tables, whose constraints they must meet, under AMD's own views."""
    database = part.export("rocpd")
    with closing(sqlite3.connect(":memory:")) as connection:
        for name in ("rocpd_tables", "rocpd_views", "data_views", "summary_views"):
            connection.executescript(amd_script(name, database))
        connection.execute("attach ? as ours", [str(database)])
        tables = "select name from {}.sqlite_master where type = 'table' and name like 'rocpd%' order by 1"
        assert (
            connection.execute(tables.format("ours")).fetchall()
            == connection.execute(tables.format("main")).fetchall()
        )
        connection.execute("pragma foreign_keys = off")
        for (table,) in connection.execute(tables.format("main")).fetchall():
            connection.execute(f"delete from main.{table}")
            connection.execute(f"insert into main.{table} select * from ours.{table}")
        assert connection.execute("pragma main.foreign_key_check").fetchall() == []
        yield connection


def test_amds_views_of_rocpd_hold_what_sql_does(part, rocpd):
    def theirs(sql):
        return rocpd.execute(sql).fetchall()

    others = "category not in ('kernel', 'copy', 'gpu_alloc', 'gpu_free')"
    for view, condition in [("kernels", "category = 'kernel'"), ("regions", others)]:
        assert from_first(theirs(f"select '', name, start, duration from main.{view}")) == from_first(
            part.rows(f"select '', name, ts, dur from kept_spans where {condition}")
        )
    assert theirs(
        "select count(*), sum(duration), sum(size), total(dst_agent_type = 'CPU') from main.memory_copies"
    ) == part.rows(
        "select count(*), sum(dur), sum(bytes), total(name = 'device to host') "
        "from kept_spans where category = 'copy'"
    )
    assert theirs("select count(*), sum(size) from main.memory_allocations") == part.rows(
        "select count(*), sum(bytes) from kept_spans where category in ('gpu_alloc', 'gpu_free')"
    )
    launches = "select r.name, k.name, k.start - r.start "
    launches += "from main.kernels k join main.regions r using (stack_id, pid, tid)"
    kernels = {name for (name,) in theirs("select name from main.kernels")}
    assert Counter(theirs(launches)) == {
        link: count for link, count in part.links().items() if link[1] in kernels and "Kernel" in link[0]
    }
    of_kept = "from span_values where span in (select id from kept_spans) and name"
    assert theirs("select sum(grid_x / workgroup_x) from main.kernels") == part.rows(
        f"select sum(value) {of_kept} = 'grid_x'"
    )
    assert theirs(
        "select sum(value) from main.counters_collection where counter_name = 'L2Hit'"
    ) == part.rows(f"select sum(value) {of_kept} = 'L2Hit'")
    readings = "rocpd_sample join rocpd_pmc_event e using (event_id) join rocpd_info_pmc i on i.id = pmc_id"
    assert Counter(theirs(f"select i.name, e.value from {readings}")) == part.counters()
    assert {
        json.loads(details)["node_id"] == index
        for details, index in theirs("select extdata, absolute_index from rocpd_info_agent")
    } == {True}
    assert ("left out, as rocpd has no call paths" in part.told) == bool(part.samples())


def test_rocpds_own_views_are_the_same_as_amds(rocpd):
    for (view,) in rocpd.execute("select name from main.sqlite_master where type = 'view'").fetchall():
        theirs, ours = (rocpd.execute(f"select * from {schema}.{view}") for schema in ("main", "ours"))
        assert [column[0].lower() for column in ours.description] == [
            column[0].lower() for column in theirs.description
        ], view
        assert Counter(ours) == Counter(theirs), view


def csv_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_csv_has_every_kernel_and_no_formula(part):
    def name_in(cell):
        assert cell[0] not in "=+-@"
        return cell.removeprefix("'")

    kernels = [
        (
            "kernel",
            name_in(row["Kernel_Name"]),
            start := int(row["Start_Timestamp"]),
            int(row["End_Timestamp"]) - start,
        )
        for row in csv_rows(part.export("kernel-csv"))
    ]
    assert from_first(kernels) == part.spans("category = 'kernel'")
    assert ("no kernels" in part.told) == (not kernels)
    columns = ["Calls", "TotalDurationNs", "MinNs", "MaxNs"]
    assert [
        (name_in(row["Name"]), *(int(row[column]) for column in columns))
        for row in csv_rows(part.export("stats-csv"))
    ] == part.rows(
        "select name, count(*), sum(dur), min(dur), max(dur) "
        "from kept_spans where category = 'kernel' group by 1 order by 3 desc"
    )


def as_trace(dispatches):
    """So that this test needs no reader of CSV."""
    for row in dispatches:
        values = {
            name: int(row[name]) for name in ("LDS_Block_Size", "Scratch_Size", "VGPR_Count", "SGPR_Count")
        }
        for name in ("Workgroup_Size", "Grid_Size"):
            values[name.lower()] = ",".join(row[f"{name}_{axis}"] for axis in "XYZ")
        begin = {9: 1, 22: "kernel_dispatch", 23: row["Kernel_Name"], 4: perfetto.annotations(values)}
        yield perfetto.trace(
            [{8: int(row["Start_Timestamp"]), 11: begin}, {8: int(row["End_Timestamp"]), 11: {9: 2}}]
        )


@needs_corpus
@pytest.mark.parametrize("name", ["flydsl-flash-attn/discover", "wave-gfx950/3785403"])
def test_csv_has_rocprofv3s_own_columns_and_digits(tmp_path, name):
    theirs = csv_rows(CORPUS / f"rocprofv3_csv/{name}_kernel_trace.csv")
    (tmp_path / "in.pftrace").write_bytes(b"".join(as_trace(theirs)))
    part = Part(Recording(tmp_path / "in.pftrace"), tmp_path)

    def without_ids(dispatches):
        return Counter(
            tuple(
                value
                for column, value in row.items()
                if not column.endswith("_Id") and column != "Accum_VGPR_Count"
            )
            for row in dispatches
        )

    ours = csv_rows(part.export("kernel-csv"))
    assert list(ours[0]) == list(theirs[0])
    assert without_ids(ours) == without_ids(theirs)

    def in_order(statistics):
        return [list(row.items()) for row in sorted(statistics, key=lambda row: row["Name"])]

    assert in_order(csv_rows(part.export("stats-csv"))) == in_order(
        csv_rows(CORPUS / f"rocprofv3_csv/{name}_kernel_stats.csv")
    )
