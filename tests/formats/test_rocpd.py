"""rocpd databases."""

import gzip
import random
import sqlite3
from contextlib import closing

import pytest

from support.amd_rocpd import add_readings, rocpd_tables, write_rocpd
from support.amd_run import MODEL, START, answers, expectations, random_run
from support.product import Recording, wavelens


@pytest.fixture
def run():
    return random_run(random.Random(1))


def change(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def gives(path, run):
    expected = expectations(run)
    return answers(path, expected) == expected


def test_gives_the_run(tmp_path, run):
    path = write_rocpd(tmp_path / "r.db", rocpd_tables(run, rank=3))
    assert answers(path, expectations(run)) == expectations(run)
    threads = Recording(path).query("select name, host, tid, rank from tracks where kind = 'thread'")
    assert threads == [{"name": "main", "host": "node7", "tid": run.pid, "rank": 3}]


@pytest.mark.parametrize("suffix", [None, ""], ids=["own tables", "shared tables"])
def test_guids_keep_their_own_ids(tmp_path, suffix):
    runs = [random_run(random.Random(seed), pid=10 + seed) for seed in range(2)]
    for rank, run in enumerate(runs):
        path = write_rocpd(tmp_path / "r.db", rocpd_tables(run, rank), f"guid-{rank}", suffix)
    sql = "select rank, name from spans where category = 'kernel' and stack is not null order by rank, ts"
    assert Recording(path).query(sql) == [
        {"rank": rank, "name": kernel.name} for rank, run in enumerate(runs) for kernel in run.kernels
    ]


def test_readings_are_counters_of_their_gpu_and_no_marks(tmp_path, run):
    tables = rocpd_tables(run)
    add_readings(tables, "device_busy", {START: 12.5, START + 100: 99})
    path = write_rocpd(tmp_path / "r.db", tables)
    sql = "select t.name, value from counters c join tracks t on track = t.id where c.name = 'device_busy'"
    assert Recording(path).query(sql) == [{"name": f"GPU 0 ({MODEL})", "value": v} for v in (12.5, 99)]
    assert Recording(path).value("select count(*) from spans where category = 'mark'") == 1


def test_times_and_places_may_have_tables_of_their_own(tmp_path, run):
    tables = rocpd_tables(run)
    for track in tables.rows["track"]:
        track.update(agent_id=None, queue_id=None)
    for name in ("region", "kernel_dispatch", "memory_copy", "memory_allocate"):
        for row in tables.rows[name]:
            place = {key: row.pop(key, None) for key in ("pid", "tid", "agent_id", "queue_id")}
            row["track_id"] = tables.add("track", name_id=None, **place)
            row.update({f"{key}_id": tables.add("timestamp", value=row.pop(key)) for key in ("start", "end")})
    assert gives(write_rocpd(tmp_path / "r.db", tables), run)


def test_passes_merge(tmp_path, run):
    for number, counter in enumerate(["SQ_WAVES", "VALUBusy"], 1):
        one = random_run(random.Random(1))
        for kernel in one.kernels:
            kernel.counters = {counter: kernel.counters[counter]}
            kernel.start += (number - 1) * 10**12
            kernel.end += (number - 1) * 10**12
        write_rocpd(tmp_path / f"pmc_{number}" / "r.db", rocpd_tables(one))
    assert gives(tmp_path, run)
    notes = Recording(tmp_path).value("select value from facts where key like 'import_note.%'")
    assert notes == "2 counter passes were merged into one process"


def test_a_log_is_neither_made_nor_read(tmp_path, run):
    path = write_rocpd(tmp_path / "r?mode=rw.db", rocpd_tables(run), suffix="")
    change(path, "pragma journal_mode = wal")
    before = path.read_bytes()
    packed = tmp_path / "r.db.gz"
    packed.write_bytes(gzip.compress(before))
    assert gives(path, run)
    assert gives(packed, run)
    assert (set(tmp_path.iterdir()), path.read_bytes()) == ({path, packed}, before)
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript("delete from rocpd_region")
        path.touch()
        assert "-wal" in Recording(path).losses()


def test_views_and_generated_columns_never_run(tmp_path, run):
    path = write_rocpd(tmp_path / "r.db", rocpd_tables(run), suffix="")
    change(
        path,
        """create view rocpd_timestamp as
             with recursive n(id) as (select 1 union all select id + 1 from n) select id, id as value from n;
           alter table rocpd_kernel_dispatch add private_segment_size as (77)""",
    )
    assert gives(path, run)
    assert Recording(path).value("select count(*) from span_values where name = 'scratch_bytes'") == 0


def test_a_cut_off_file_gives_what_it_holds(tmp_path, run):
    path = write_rocpd(tmp_path / "r.db", rocpd_tables(run), suffix="")
    size = path.stat().st_size
    change(path, 4 * "insert into rocpd_region select * from rocpd_region;")
    path.write_bytes(path.read_bytes()[: (size + path.stat().st_size) // 2 + 1])
    recording = Recording(path)
    assert recording.value("select count(*) from spans where category = 'kernel'") == len(run.kernels)
    assert 2 < recording.value("select count(*) from spans where name = 'hipMalloc'") < 16
    assert recording.value("select sum(count) from losses where reason like '%is cut off%'") == 1


def test_unread_rows_are_counted(tmp_path, run):
    tables = rocpd_tables(run)
    tables.add("gpu_pc_sample", timestamp=START)
    tables.rows["region"][0]["end"] = "soon"
    losses = Recording(write_rocpd(tmp_path / "r.db", tables)).losses()
    assert "rocpd_gpu_pc_sample" in losses
    assert "has no times" in losses


def test_other_databases_are_refused(tmp_path):
    change(tmp_path / "other.db", "create table t (a)")
    assert "no known format" in wavelens("report", tmp_path / "other.db", status=1).stderr
    change(tmp_path / "old.rpd", "create table rocpd_string (a); create table rocpd_op (a)")
    assert "no table rocpd_info_process" in wavelens("report", tmp_path / "old.rpd", status=1).stderr


def test_only_the_numbers_among_arguments_are_kept(tmp_path, run):
    tables = rocpd_tables(run)
    event = tables.rows["region"][0]["event_id"]
    for kind, name, value in [
        ("size_t", "size", str(2**53 + 1)),
        ("float", "scale", "0.5"),
        ("void*", "to", "4096"),
        ("hipStream_t", "stream", "0x7f00"),
    ]:
        tables.add("arg", event_id=event, type=kind, name=name, value=value)
    sql = "select name, value from span_values where name in ('size', 'scale', 'to', 'stream') order by 1"
    found = Recording(write_rocpd(tmp_path / "r.db", tables)).query(sql)
    assert found == [{"name": "scale", "value": 0.5}, {"name": "size", "value": 2**53 + 1}]


def test_what_an_export_adds_comes_back_once(tmp_path, run):
    tables = rocpd_tables(run)
    queue = tables.add("info_thread", id=9, pid=1, tid=9, name="any name")
    event = tables.event("memset", 2)
    tables.rows["event"][-1]["extdata"] = '{"device": 1}'
    tables.interval("region", START, START + 5, event, name_id=tables.string("fill"))
    tables.rows["region"][-1]["tid"] = tables.rows["info_thread"][queue - 1]["id"]
    tables.add("arg", event_id=event, type="size_t", name="bytes", value="64")
    for row in tables.rows["memory_allocate"]:
        row.update(address=0, agent_id=2, size=run.memory[0].size)
    add_readings(tables, "gpu_allocated_bytes", {START: 3})
    registers = tables.add("info_pmc", name="registers", agent_id=2)
    tables.add("pmc_event", event_id=1, pmc_id=registers, value=16)
    expected = {
        "select bytes + device from spans join tracks on track = tracks.id where category = 'memset'": 65,
        "select count(stack) from spans where category = 'memset' and name = 'fill'": 1,
        "select bytes from spans where category = 'gpu_free'": run.memory[0].size,
        "select count(*) from counters": 1,
        "select count(*) from span_values where name = 'registers'": len(run.kernels),
    }
    assert answers(write_rocpd(tmp_path / "r.db", tables), expected) == expected
