"""The ui_output folder of a thread trace, in today's form or in the first one."""

import json
import random
from pathlib import Path

from support.wave_trace import CODE, address, costs_of, path_through, wave_along, write_folder


def write(directory: Path, rng: random.Random) -> dict[str, int]:
    waves = []
    for simd in range(rng.randint(1, 4)):
        begin = 4 * rng.randrange(1000)
        for _ in range(rng.randint(1, 2)):
            waves.append(wave_along(path_through(rng.randint(1, 4), 3), simd, 0, begin, rng=rng))
            begin = waves[-1].end + 16
    others = [(unit, 800, 1600 + 8 * unit) for unit in range(2, rng.randint(2, 6))]
    write_folder(directory, waves, others=others, is_old=rng.random() < 0.5, counters=["SQ_WAVES"])
    counts = [rng.randrange(100) for _ in range(3)]
    readings = [[500 * i, count, 0, 0, 0, 1, 0] for i, count in enumerate(counts)]
    (directory / "se0_perfcounter.json").write_text(json.dumps({"data": readings}))

    costs, line = costs_of(waves), rng.randrange(len(CODE))
    total = f"select total(value) from instructions where address = {address(line)} and metric ="
    return {f"{total} '{metric}'": costs[line, metric] for metric in ("hits", "latency", "stall", "idle")} | {
        "select count(*) from spans where category = 'wave' and name = 'scale(float*)'": len(waves + others),
        "select sum(dur) from spans where category = 'wave_state'": sum(w.end - w.begin for w in waves),
        "select sum(value) from counters where name = 'SQ_WAVES:se0.cu1'": sum(counts),
        "select count(*) from losses": 0,
    }
