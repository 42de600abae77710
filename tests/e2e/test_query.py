import os
import re
import signal
import subprocess

import pytest

from e2e.reading import recordings
from e2e.reading.recordings import as_csv_cells, csv_rows
from support.product import ROOT, WAVELENS, wavelens

workload = recordings.workload

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"


def test_the_help_and_the_manual_list_the_real_columns(workload):
    help_text = wavelens("help", "query").stdout
    manual = (ROOT / "docs/sql.md").read_text()
    tables = [row["name"] for row in workload.query("select name from sqlite_master")]
    assert len(tables) == 14
    for table in tables:
        columns = ", ".join(row["name"] for row in workload.query(f"pragma table_info({table})"))
        assert f"{table}({columns})" in help_text
        assert f"{table}({columns})" in manual


def test_the_manuals_examples_run(workload):
    examples = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.DOTALL)
    results = [workload.query(example) for example in examples]
    assert results[0][0]["function"] == "churn"
    assert all(results[:3])


def test_every_sample_has_a_thread_a_process_and_a_stack(workload):
    assert workload.value("select count(*) from samples") == workload.value(
        """select count(*) from samples s
           join tracks t on t.id = s.track and t.kind = 'thread' and t.tid = s.tid
           join tracks p on p.id = t.parent and p.kind = 'process' and p.pid = s.pid
           join frames f on f.stack = s.stack and f.depth = 0
           where ts between 0 and (select value + 1e7 from facts where key = 'wall_ns')"""
    )


def test_frames_have_kinds_files_and_lines(workload):
    lines = (ROOT / "tests/e2e/reading/workload.cpp").read_text().split("\n")
    [frame] = workload.query(
        """select kind, module, file, line from samples join frames using (stack) where function = 'churn'
           group by line order by sum(value) desc limit 1"""
    )
    assert (frame["kind"], frame["module"]) == ("inline", "workload")
    assert frame["file"].endswith("workload.cpp")
    assert "sink + i" in lines[frame["line"] - 1]


def test_the_formats_agree(workload):
    sql = "select id, parent, kind, tid / 2.0 half from tracks"
    rows = workload.query(sql)
    assert csv_rows(wavelens("query", workload.path, sql, "--format", "csv").stdout) == as_csv_cells(rows)
    text = wavelens("query", workload.path, sql).stdout
    cells = [["NULL" if value is None else str(value) for value in row.values()] for row in rows]
    assert [line.split() for line in text.splitlines()] == [list(rows[0]), *cells]


def test_narrow_text_keeps_numbers_whole(workload):
    sql = "select 1234567890123 a, 2345678901234 b, 3456789012345 c"
    text = wavelens("query", workload.path, sql, env={**os.environ, "COLUMNS": "30"}).stdout
    assert text == "a  1234567890123\nb  2345678901234\nc  3456789012345\n"


@pytest.mark.parametrize("sql", ["attach 'new.db' as other", "vacuum into 'new.db'", "delete from samples"])
def test_nothing_can_be_written(workload, tmp_path, sql):
    assert "can only read" in wavelens("query", workload.path, sql, cwd=tmp_path, status=1).stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("select * from sample", "The tables are: tracks"),
        ("select duration from spans", "spans(id, ts, dur,"),
        ("select pid from samples, tracks", "alias"),
        ("selec 1", "syntax error"),
        ("select abs(-9223372036854775807 - 1)", "integer overflow"),
    ],
)
def test_errors_name_the_cause(workload, sql, message):
    result = wavelens("query", workload.path, sql, "--format", "json", status=1)
    assert message in result.stderr
    assert result.stdout == ""


def test_the_sql_cannot_be_left_out(workload):
    assert "needs an SQL statement" in wavelens("query", workload.path, status=2).stderr


@pytest.mark.parametrize(("disposition", "status"), [(signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 0)])
def test_a_closed_pipe_ends_quietly(workload, disposition, status):
    with subprocess.Popen(
        [WAVELENS, "query", workload.path, ENDLESS, "--format", "csv"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGPIPE, disposition),
    ) as process:
        assert process.stdout.readline() == b"i\n"
        process.stdout.close()
        assert process.wait(60) == status
        assert b"pipe" not in process.stderr.read()
