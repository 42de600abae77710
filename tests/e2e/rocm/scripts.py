"""Writes scripts for the test double of rocprofiler-sdk, by hand or from rocprofv3's traces.

A script is a list of lines, and a line is a tuple of fields. An empty line ends a call.
"""

import csv
from collections import defaultdict

HSA_CORE, HSA_AMD, HIP, HIP_COMPILER, MARKER, CONTROL, NAMING, RCCL = 1, 2, 5, 6, 7, 8, 9, 14
KINDS = {"hip": HIP, "__hip": HIP_COMPILER, "hsa_amd": HSA_AMD, "hsa": HSA_CORE, "nccl": RCCL}
COPIES = {"HOST_TO_HOST": 1, "HOST_TO_DEVICE": 2, "DEVICE_TO_HOST": 3, "DEVICE_TO_DEVICE": 4}
ALLOCATE, FREE = 1, 3
CPU, GPU, OTHER_GPU, HIDDEN_GPU = 100, 101, 102, 103
AGENTS = [
    ("agent", CPU, 0, 0, 0, 0, 0, 0, 0, 0, "processor", 0),
    ("agent", HIDDEN_GPU, 1, 0xFFFE, 0x700, 90402, 64, 64, 4, 32, "hidden", 1),
    ("agent", GPU, 1, 0xFFFE, 0x300, 90402, 64, 64, 4, 32, "MI300X", 3),
    ("agent", OTHER_GPU, 1, 0xFFFE, 0x400, 110000, 64, 32, 2, 32, "RX 7900", 3),
]


def call(name, *arguments, does=()):
    kind = next(kind for prefix, kind in KINDS.items() if name.startswith(prefix))
    return [("call", kind, name, *arguments), *does, ()]


def symbol(number, name, vector=32, accumulation=0, scalar=16):
    return [("symbol", number, vector, accumulation, scalar, name)]


def kernel(
    number, ns=1000, agent=GPU, queue=1, lds=0, scratch=0, block=(256, 1, 1), grid=(256, 1, 1), late=0
):
    return [("kernel", ns, agent, queue, number, lds, scratch, *block, *grid, late)]


def launch(number, **shape):
    return call("hipLaunchKernel", does=call("hsa_signal_store_screlease", does=kernel(number, **shape)))


def dma(direction, source, target, size):
    return call("hsa_amd_memory_async_copy", does=[("copy", 1000, COPIES[direction], source, target, size)])


def allocate(agent, size, address):
    return call(
        "hsa_amd_memory_pool_allocate",
        0,
        size,
        0,
        f"&{address}",
        does=[("allocation", ALLOCATE, agent, size, address)],
    )


def free(address):
    return call("hsa_amd_memory_pool_free", address, does=[("allocation", FREE, 0, 0, address)])


def marker(kind, operation, text="", number=0):
    return [("marker", kind, operation, number, text)]


def operations(*scripts):
    named = {line[1:3] for script in scripts for line in script if line[:1] == ("call",)}
    return [("operation", *pair) for pair in sorted(named | {(HSA_AMD, "hsa_amd_pointer_info")})]


def write(path, script):
    path.write_text("".join("\t".join(map(str, line)) + "\n" for line in script))
    return path


def table(folder, name):
    """The rows of a trace, or none."""
    return [
        row for path in folder.glob(f"*_{name}.csv") for row in csv.DictReader(path.read_text().splitlines())
    ]


def duration(row):
    return int(row["End_Timestamp"]) - int(row["Start_Timestamp"])


def agent_of(text):
    return int(text.removeprefix("Agent "))


def traced_agents(folder):
    columns = "Location_Id Gfx_Target_Version Lds_Size_In_Kb Wave_Front_Size Simd_Per_Cu Max_Waves_Per_Cu"
    return [
        (
            "agent",
            row["Logical_Node_Id"],
            int(row["Agent_Type"] == "GPU"),
            0xFFFE,
            *map(row.get, columns.split()),
            row["Product_Name"],
            3,
        )
        for row in table(folder, "agent_info")
    ]


def traced_kernel(row):
    registers = (row.get(f"{kind}_Count", 0) for kind in ("VGPR", "Accum_VGPR", "SGPR"))
    return symbol(row["Kernel_Id"], row["Kernel_Name"], *registers) + kernel(
        row["Kernel_Id"],
        ns=duration(row),
        agent=agent_of(row["Agent_Id"]),
        queue=row["Queue_Id"],
        lds=row.get("LDS_Block_Size", row.get("Group_Segment_Size")),
        scratch=row.get("Scratch_Size", row.get("Private_Segment_Size")),
        block=[row[f"Workgroup_Size_{axis}"] for axis in "XYZ"],
        grid=[row[f"Grid_Size_{axis}"] for axis in "XYZ"],
    )


def traced_work(folder):
    """By the call that caused it. These traces lack the size of a copy, so its call's number stands in."""
    work = defaultdict(list)
    for row in table(folder, "kernel_trace"):
        work[row["Correlation_Id"]] += traced_kernel(row)
    for row in table(folder, "memory_copy_trace"):
        direction = COPIES[row["Direction"].removeprefix("MEMORY_COPY_")]
        ends = (agent_of(row[f"{end}_Agent_Id"]) for end in ("Source", "Destination"))
        work[row["Correlation_Id"]] += [("copy", duration(row), direction, *ends, row["Correlation_Id"])]
    for row in table(folder, "memory_allocation_trace"):
        operation = FREE if row["Operation"].endswith("FREE") else ALLOCATE
        fields = (agent_of(row["Agent_Id"]), row["Allocation_Size"], row["Address"])
        work[row["Correlation_Id"]] += [("allocation", operation, *fields)]
    return work


def traced_calls(folder):
    rows = table(folder, "hip_api_trace") + table(folder, "hsa_api_trace")
    return sorted(rows, key=lambda row: int(row["Start_Timestamp"]))


def replay(folder):
    """Calls nest as they did, all on one thread. Work whose call was not traced gets a launch."""
    work, script, ends = traced_work(folder), [], []
    for row in traced_calls(folder):
        while ends and ends[-1] <= int(row["Start_Timestamp"]):
            script.append(())
            ends.pop()
        script += call(row["Function"], does=work.pop(row["Correlation_Id"], ()))[:-1]
        ends.append(int(row["End_Timestamp"]))
    script += [()] * len(ends)
    return script + [line for lines in work.values() for line in call("hipLaunchKernel", does=lines)]
