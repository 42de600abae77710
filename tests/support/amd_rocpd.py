"""Writes a made-up run as a rocpd database, with only the columns that carry something."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from support.amd_run import MODEL, Row, Run

# Unlike rocprofv3's, they differ from the pid and tid, as the schema allows.
PLACE = {"pid": 1, "tid": 2}


class Tables:
    def __init__(self) -> None:
        self.rows: dict[str, list[Row]] = defaultdict(list)

    def add(self, table: str, /, **cells: object) -> int:
        self.rows[table].append({"id": len(self.rows[table]) + 1} | cells)
        return len(self.rows[table])

    def string(self, text: str) -> int:
        known = [row["id"] for row in self.rows["string"] if row["string"] == text]
        return int(known[0]) if known else self.add("string", string=text)

    def event(self, category: str, stack_id: int, message: str = "") -> int:
        extdata = json.dumps({"message": message} if message else {})
        return self.add(
            "event", category_id=self.string(category), stack_id=stack_id, correlation_id=0, extdata=extdata
        )

    def interval(self, table: str, start: int, end: int, event: int, /, **cells: object) -> None:
        self.add(table, start=start, end=end, event_id=event, **PLACE, **cells)


def add_kernels(tables: Tables, run: Run) -> None:
    pmcs = {name: tables.add("info_pmc", name=name, agent_id=2) for name in run.kernels[0].counters}
    for k in run.kernels:
        symbol = tables.add("info_kernel_symbol", display_name=k.name, arch_vgpr_count=12, accum_vgpr_count=4)
        event = tables.event("KERNEL_DISPATCH", k.correlation)
        cells = {"kernel_id": symbol, "dispatch_id": k.dispatch, "agent_id": k.node, "queue_id": k.queue}
        cells |= {f"grid_size_{axis}": size for axis, size in zip("xyz", k.work_items, strict=True)}
        cells |= {f"workgroup_size_{axis}": size for axis, size in zip("xyz", k.block, strict=True)}
        tables.interval("kernel_dispatch", k.start, k.end, event, group_segment_size=2048, **cells)
        for name, value in 2 * list(k.counters.items()):
            tables.add("pmc_event", event_id=event, pmc_id=pmcs[name], value=value / 2)


def rocpd_tables(run: Run, rank: int | None = None) -> Tables:
    tables = Tables()
    environment = json.dumps({} if rank is None else {"OMPI_COMM_WORLD_RANK": str(rank)})
    node = tables.add("info_node", hostname="node7")
    tables.add("info_process", nid=node, pid=run.pid, command="/bin/solve -n 2", environment=environment)
    tables.add("info_thread", id=PLACE["tid"], pid=PLACE["pid"], tid=run.pid, name="main")
    for n in range(4):
        tables.add(
            "info_agent", id=n, pid=1, type=["CPU", "GPU"][n // 2], type_index=n % 2, product_name=MODEL
        )
    add_kernels(tables, run)
    for c in run.calls:
        is_marker = "MARKER" in c.domain
        event = tables.event(c.domain, c.correlation, c.name if is_marker else "")
        if c.start == c.end:
            track = tables.add("track", name_id=tables.string(c.domain), **PLACE)
            tables.add("sample", track_id=track, timestamp=c.start, event_id=event)
        else:
            name = tables.string("roctxThreadRangeA" if is_marker else c.name)
            tables.interval("region", c.start, c.end, event, name_id=name)
    for copy in run.copies:
        event = tables.event("MEMORY_COPY", copy.correlation)
        cells = {"name_id": tables.string("MEMORY_COPY_HOST_TO_DEVICE"), "src_agent_id": 1, "dst_agent_id": 2}
        tables.interval("memory_copy", copy.start, copy.end, event, size=copy.size, **cells)
    for m in run.memory:
        event = tables.event("MEMORY_ALLOCATION", m.correlation)
        kind = {"type": "FREE", "agent_id": None} if m.is_free else {"type": "ALLOC", "agent_id": 2}
        tables.interval("memory_allocate", m.time, m.time, event, address=m.address, size=m.size, **kind)
    return tables


def add_readings(tables: Tables, name: str, readings: dict[int, float]) -> None:
    """Of GPU 0, by time, as ROCm Systems Profiler stores them."""
    pmc = tables.add("info_pmc", name=name, agent_id=2)
    track = tables.add("track", name_id=tables.string(f"{name} [0]"), pid=PLACE["pid"], tid=None)
    for time, value in readings.items():
        event = tables.event("amd_smi", 0)
        tables.add("sample", track_id=track, timestamp=time, event_id=event)
        tables.add("pmc_event", event_id=event, pmc_id=pmc, value=value)


def write_rocpd(path: Path, tables: Tables, guid: str = "00a1-b2", suffix: str | None = None) -> Path:
    """Adds to the file, if it exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = "_" + guid.replace("-", "_") if suffix is None else suffix
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("pragma page_size = 512; pragma synchronous = off")
        for name, rows in tables.rows.items():
            columns = ", ".join(f'"{column}"' for column in rows[0])
            database.execute(f"create table if not exists rocpd_{name}{suffix} (guid, {columns})")
        for name, rows in tables.rows.items():
            marks = ", ".join(f":{column}" for column in rows[0])
            database.executemany(f"insert into rocpd_{name}{suffix} values ('{guid}', {marks})", rows)
    return path
