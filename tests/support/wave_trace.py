"""Writes a thread trace's ui_output folder, and says what its waves cost."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

SMEM, SALU, VMEM, FLAT, LDS, VALU, JUMP, NEXT, IMMED = range(1, 10)
IDLE, EXEC, WAIT, STALL = range(1, 5)
START = 0x1700
KERNEL = "_Z5scalePf"

# A loop in a loop. Each line is its text, its category and its source.
CODE = [
    ("s_load_dword s4, s[0:1], 0x0", SMEM, "/src/scale.hip:3"),
    ("s_waitcnt lgkmcnt(0)", IMMED, "/src/scale.hip:3"),
    ("global_load_dword v1, v0, s[4:5]", VMEM, "/src/scale.hip:5"),
    ("global_load_dword v2, v0, s[6:7]", VMEM, "/src/scale.hip:5"),
    ("s_waitcnt vmcnt(1)", IMMED, "/src/scale.hip:6"),
    ("v_mfma_f32_4x4x1_16b_f32 a[0:3], v1, v1, a[0:3]", VALU, "/src/dot.h:9 -> /src/scale.hip:7"),
    ("s_cbranch_scc1 65534", JUMP, "/src/scale.hip:7"),
    ("s_waitcnt vmcnt(0)", IMMED, "/src/scale.hip:8"),
    ("s_cbranch_vccnz 65529", JUMP, "/src/scale.hip:4"),
    ("v_mov_b32_e32 v0, 0", VALU, "/src/scale.hip:10"),
    ("s_endpgm", 11, "/src/scale.hip:11"),
]


def path_through(outer, inner):
    """The lines of CODE that a wave runs. It skips the last but one."""
    return [0, 1, *([2, 3, 4, *([5, 6] * inner), 7, 8] * outer), 10]


def address(line):
    return START + 4 * line


@dataclass
class Wave:
    simd: int
    slot: int
    begin: int
    steps: list = field(default_factory=list)  # of (line, category, idle, stall, issue)

    @property
    def end(self):
        return self.begin + sum(idle + stall + issue for _, _, idle, stall, issue in self.steps)

    def document(self):
        instructions, timeline, time = [], [], self.begin
        for line, category, idle, stall, issue in self.steps:
            instructions.append([time + idle, category, stall, stall + issue, line + 1])
            timeline += [[IDLE, idle], [WAIT if category == IMMED else STALL, stall], [EXEC, issue]]
            time += idle + stall + issue
        wave = {"begin": self.begin, "cu": 1, "end": self.end, "id": 0, "instructions": instructions}
        wave |= {"simd": self.simd, "slot": self.slot, "timeline": [row for row in timeline if row[1]]}
        return {
            "duration": self.end - self.begin,
            "name": "SE0",
            "num_insts": len(instructions),
            "wave": wave,
        }


def wave_along(lines, simd=0, slot=0, begin=1000, code=CODE, rng=None):
    """Without `rng`, a wait stalls for 100 cycles, and any other instruction just takes 4."""
    wave = Wave(simd, slot, begin)
    for line in lines:
        category = code[line][1]
        fixed = (0, 100, 0) if category == IMMED else (0, 0, 4)
        costs = (rng.choice([0, 0, 8]), 4 * rng.randrange(30), 4) if rng else fixed
        wave.steps.append((line, category, *costs))
    return wave


def costs_of(waves):
    """By line and metric."""
    costs = Counter()
    for wave in waves:
        for line, _, idle, stall, issue in wave.steps:
            costs.update({(line, "hits"): 1, (line, "latency"): stall + issue})
            costs.update({(line, "stall"): stall, (line, "idle"): idle})
    return costs


def write_folder(folder: Path, waves, code=CODE, others=(), is_old=False, generation=9, counters=()):
    """`others` are the unit, beginning and end of waves of which only those are known."""

    def put(name, document):
        (folder / name).write_text(json.dumps(document))

    folder.mkdir(parents=True, exist_ok=True)
    costs = costs_of(waves)
    rows = [[f"; {KERNEL}", 0, 0, "scale(float*)", 2, START, 0, 0, 0, 0]]
    for line, (text, _, source) in enumerate(code):
        totals = [costs[line, metric] for metric in ("hits", "latency", "stall", "idle")]
        rows.append([text, 0, line + 1, source, 2, address(line), *totals])
    put("code.json", {"code": [row[:8] if is_old else row for row in rows], "version": "3.0.0"})

    names = {}
    for wave in waves:
        in_slot = names.setdefault(wave.simd, {}).setdefault(wave.slot, {})
        name = f"se0_sm{wave.simd}_sl{wave.slot}_wv{len(in_slot)}.json"
        in_slot[len(in_slot)] = [name, wave.begin, wave.end]
        put(name, wave.document())
    put("filenames.json", {"counter_names": counters, "gfxip": generation, "wave_filenames": {0: names}})

    stays = [(1, wave.simd, wave.slot, wave.begin, wave.end) for wave in waves]
    stays += [(unit, 0, 0, begin, end) for unit, begin, end in others]
    changes = sorted([begin, *place, 1, 1] for *place, begin, _ in stays)
    changes = sorted(changes + [[end, *place, 0, 1] for *place, _, end in stays])
    if is_old:
        changes = [
            t // 8 << 23 | u << 19 | on << 18 | sl << 14 | si << 12 | k for t, u, si, sl, on, k in changes
        ]
    put("occupancy.json", {"0": changes, "dispatches": {"0": "0 / 0x0", "1": f"2 / {START:#x}"}})
    return folder
