"""ROCm Systems Profiler's JSON of a time and of a hardware counter, as lists, trees or both."""

import json
import random
from pathlib import Path

from support.timemory import Node, document


def write(directory: Path, rng: random.Random) -> dict[str, int]:
    forms = rng.choice(["list", "tree", "list tree"])
    main, solve, worker, laps, waves = (rng.randrange(1, 1 << 20) for _ in range(5))
    started = Node("pthread_create", 0, [Node("worker", worker, thread=1)])
    root = Node("main", main, [Node("solve", solve, laps=laps), started])
    ranks = [root] * rng.randrange(1, 3)
    (directory / "wall_clock-7.json").write_text(json.dumps(document("wall_clock", ranks, "usec", forms)))
    counted = document("SQ_WAVES", [Node("scale(float*) [clone .kd]", waves)], forms=forms)
    (directory / "rocprof-device-1-SQ_WAVES-7.json").write_text(json.dumps(counted))
    total = "select sum(value) from samples where ts is null and metric ="
    under = "and stack in (select stack from frames where function = '{}')".format
    return {
        f"{total} 'wall_clock'": 1000 * (main + solve + worker) * len(ranks),
        f"{total} 'wall_clock' {under('pthread_create')}": 1000 * worker * len(ranks),
        f"{total} 'wall_clock_laps' {under('solve')}": laps * len(ranks),
        f"{total} 'SQ_WAVES' {under('scale(float*)')}": waves,
        "select count(*) from losses": 0,
    }
