"""Makes rocprofv3's JSON of a made-up run."""

from support.amd_run import MODEL, STALL, Kernel, Row, Run

HANDLES = 37_000  # of agents
COUNTER_HANDLES = 1 << 63


def record(run: Run, start: int, end: int, correlation: int, **more: object) -> Row:
    common = {"thread_id": run.pid, "correlation_id": {"internal": correlation, "external": 0}}
    return common | {"start_timestamp": start, "end_timestamp": end} | more


def agent(node: int) -> Row:
    return {"handle": HANDLES + node}


def dispatch(run: Run, kernel: Kernel) -> Row:
    info = {
        "agent_id": agent(kernel.node),
        "queue_id": {"handle": kernel.queue},
        "kernel_id": kernel.dispatch + 100,
        "dispatch_id": kernel.dispatch,
        "group_segment_size": 2048,
        "workgroup_size": dict(zip("xyz", kernel.block, strict=True)),
        "grid_size": dict(zip("xyz", kernel.work_items, strict=True)),
    }
    return record(run, kernel.start, kernel.end, kernel.correlation, dispatch_info=info)


def buffer_records(run: Run, functions: list[str]) -> Row:
    markers = [call for call in run.calls if call.domain == "MARKER_CORE_API"]
    return {
        "kernel_dispatch": [dispatch(run, kernel) for kernel in run.kernels],
        "hip_api": [
            record(run, c.start, c.end, c.correlation, kind=0, operation=functions.index(c.name))
            for c in run.calls
            if c not in markers
        ],
        "marker_api": [record(run, c.start, c.end, c.correlation, kind=1, operation=0) for c in markers],
        "memory_copy": [
            record(run, c.start, c.end, c.correlation, kind=2, operation=0, bytes=c.size)
            | {"src_agent_id": agent(1), "dst_agent_id": agent(2)}
            for c in run.copies
        ],
        "memory_allocation": [
            record(run, m.time, m.time + 5, m.correlation, kind=3, operation=int(m.is_free))
            | {
                "agent_id": agent(-1 if m.is_free else 2),
                "address": hex(m.address),
                "allocation_size": m.size,
            }
            for m in run.memory
        ],
        "pc_sample_stochastic": [
            {
                "inst_index": s.line,
                "record": {
                    "pc": {"code_object_id": 1, "code_object_offset": 8 * s.line},
                    "hw_id": {"queue_id": 5},
                    "timestamp": s.time,
                    "dispatch_id": s.dispatch,
                    "wave_issued": int(s.was_issued),
                    "snapshot": {"stall_reason": STALL},
                },
            }
            for s in run.samples
        ],
    }


def json_process(run: Run) -> Row:
    """Each counter comes in two halves, as from two instances of its hardware block."""
    functions = sorted({call.name for call in run.calls})
    counters = sorted({name for kernel in run.kernels for name in kernel.counters})
    counted = [
        {
            "dispatch_data": dispatch(run, kernel),
            "records": 2
            * [
                {"counter_id": {"handle": COUNTER_HANDLES + counters.index(name)}, "value": value / 2}
                for name, value in kernel.counters.items()
            ],
        }
        for kernel in run.kernels
    ]
    return {
        "metadata": {"node": {"hostname": "node7"}, "pid": run.pid, "command": ["/bin/solve", "a b"]},
        "agents": [{"id": agent(n), "type": 1 + n // 2, "product_name": MODEL} for n in range(4)],
        "counters": [
            {"id": {"handle": COUNTER_HANDLES + i}, "name": name} for i, name in enumerate(counters)
        ],
        "strings": {
            "buffer_records": [
                {"kind": "HIP_RUNTIME_API", "operations": functions},
                {"kind": "MARKER_CORE_RANGE_API", "operations": ["roctxThreadRangeA"]},
                {"kind": "MEMORY_COPY", "operations": ["MEMORY_COPY_HOST_TO_DEVICE"]},
                {
                    "kind": "MEMORY_ALLOCATION",
                    "operations": ["MEMORY_ALLOCATION_ALLOCATE", "MEMORY_ALLOCATION_FREE"],
                },
            ],
            "marker_api": [
                {"key": c.correlation, "value": c.name} for c in run.calls if "MARKER" in c.domain
            ],
            "pc_sample_instructions": [f"v_add v{line}, v0" for line in range(4)],
            "pc_sample_comments": [f"k.hip:{line}" for line in range(4)],
        },
        "code_objects": [{"code_object_id": 1, "uri": "file:///solve#offset=8192"}],
        "kernel_symbols": [
            {"kernel_id": k.dispatch + 100, "kernel_name": "_Z1kv.kd", "formatted_kernel_name": k.name}
            | {"arch_vgpr_count": 12, "accum_vgpr_count": 4}
            for k in run.kernels
        ],
        "callback_records": {"counter_collection": counted},
        "buffer_records": buffer_records(run, functions),
    }


def json_document(*runs: Run) -> Row:
    return {"rocprofiler-sdk-tool": [json_process(run) for run in runs]}
