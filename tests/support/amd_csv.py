"""Writes a made-up run as rocprofv3's CSV files."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from support.amd_run import MODEL, STALL, Kernel, Row, Run


def csv_text(rows: Sequence[Mapping[str, Any]], **dialect: Any) -> str:
    out = io.StringIO()
    options = {"quoting": csv.QUOTE_NONNUMERIC, "lineterminator": "\n"} | dialect
    writer = csv.DictWriter(out, list(rows[0]), **options)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def times(start: int, end: int) -> Row:
    return {"Start_Timestamp": start, "End_Timestamp": end}


def dispatch_cells(kernel: Kernel) -> Row:
    return {
        "Agent_Id": f"Agent {kernel.node}",
        "Queue_Id": kernel.queue,
        "Dispatch_Id": kernel.dispatch,
        "Kernel_Name": kernel.name,
        "Correlation_Id": kernel.correlation,
        "LDS_Block_Size": 2048,
        "VGPR_Count": 12,
        "Accum_VGPR_Count": 4,
    }


def kernel_rows(kernels: Iterable[Kernel]) -> list[Row]:
    return [
        {"Kind": "KERNEL_DISPATCH"}
        | dispatch_cells(k)
        | times(k.start, k.end)
        | {f"Workgroup_Size_{axis}": size for axis, size in zip("XYZ", k.block, strict=True)}
        | {f"Grid_Size_{axis}": size for axis, size in zip("XYZ", k.work_items, strict=True)}
        for k in kernels
    ]


def counter_rows(run: Run) -> list[Row]:
    return [
        dispatch_cells(k)
        | {"Process_Id": run.pid, "Grid_Size": math.prod(k.work_items), "Workgroup_Size": math.prod(k.block)}
        | {"Counter_Name": name, "Counter_Value": value}
        | times(k.start, k.end)
        for k in run.kernels
        for name, value in k.counters.items()
    ]


def csv_tables(run: Run) -> dict[str, list[Row]]:
    """By the end of the file's name."""
    calls = [
        {"Domain": c.domain, "Function": c.name, "Process_Id": run.pid, "Thread_Id": run.pid}
        | {"Correlation_Id": c.correlation}
        | times(c.start, c.end)
        for c in run.calls
    ]
    tables: dict[str, list[Row]] = {
        "agent_info": [
            {"Node_Id": node, "Logical_Node_Id": node, "Agent_Type": kind, "Product_Name": MODEL}
            for node, kind in enumerate(["CPU", "CPU", "GPU", "GPU"])
        ],
        "kernel_trace": kernel_rows(run.kernels),
        "counter_collection": counter_rows(run),
        "hip_api_trace": [row for row in calls if row["Domain"] != "MARKER_CORE_API"],
        "marker_api_trace": [row for row in calls if row["Domain"] == "MARKER_CORE_API"],
        "memory_copy_trace": [
            {
                "Kind": "MEMORY_COPY",
                "Direction": "MEMORY_COPY_HOST_TO_DEVICE",
                "Correlation_Id": c.correlation,
            }
            | {"Source_Agent_Id": "Agent 1", "Destination_Agent_Id": "Agent 2"}
            | times(c.start, c.end)
            for c in run.copies
        ],
        "memory_allocation_trace": [
            {"Operation": "MEMORY_ALLOCATION_" + ("FREE" if m.is_free else "ALLOCATE")}
            | {"Agent_Id": "" if m.is_free else "Agent 2", "Allocation_Size": m.size}
            | {"Address": f"{m.address:#018x}", "Correlation_Id": m.correlation}
            | times(m.time, m.time + 5)
            for m in run.memory
        ],
        "pc_sampling_stochastic": [
            {"Sample_Timestamp": s.time, "Dispatch_Id": s.dispatch, "Instruction": f"v_add v{s.line}, v0"}
            | {"Instruction_Comment": f"k.hip:{s.line}", "Wave_Issued_Instruction": int(s.was_issued)}
            | {"Stall_Reason": STALL}
            for s in run.samples
        ],
    }
    return {name: rows for name, rows in tables.items() if rows}


def write_csv(run: Run, directory: Path, prefix: str = "out", **dialect: Any) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    for name, rows in csv_tables(run).items():
        (directory / f"{prefix}_{name}.csv").write_text(csv_text(rows, **dialect))
    return directory
