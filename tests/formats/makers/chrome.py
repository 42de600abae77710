"""A Chrome trace of nested calls that launch kernels, with its events in no order."""

import json
from collections import Counter

NAMES = ["step", "aten::mm", 'say "é"\n', "model.py(7): forward", "😀"]


class Maker:
    def __init__(self, rng):
        self.rng = rng
        self.groups = []  # the events of a group keep their order
        self.own_time = Counter()
        self.kernels = []

    def call(self, tid, start, end, depth):
        name, place = self.rng.choice(NAMES), {"pid": 9, "tid": tid}
        category = "python_function" if ".py" in name else self.rng.choice(["cpu_op", "user_annotation"])
        common = {"name": name, "cat": category, "ts": start, **place, "args": {"flops": 2.5, "dims": [[1]]}}
        if self.rng.random() < 0.3:
            self.groups.append([{"ph": "B", **common}, {"ph": "E", "ts": end, **place}])
        else:
            self.groups.append([{"ph": "X", "dur": end - start, **common}])
        self.own_time[name] += end - start
        edges = sorted(self.rng.sample(range(start + 1, end), 4)) if end - start > 8 else []
        for first, last in zip(edges[::2], edges[1::2], strict=True):
            self.own_time[name] -= last - first
            if depth < 2:
                self.call(tid, first, last, depth + 1)
            else:
                self.launch(place, first, last)

    def launch(self, place, start, end):
        length, link = self.rng.randint(1, 50), {"correlation": len(self.kernels) + 1}
        self.kernels.append(length)
        call = {"cat": "cuda_runtime", "name": "cudaLaunchKernel", "ts": start, "dur": end - start, **place}
        work = {"cat": "kernel", "name": "_Z4fillPf", "ts": end, "dur": length, "pid": 0, "tid": 7}
        shape = {"device": 0, "stream": 7, "grid": [2, 1, 1], "block": [64, 1, 1], "registers per thread": 16}
        self.groups += [[{"ph": "X", **call, "args": link}], [{"ph": "X", **work, "args": link | shape}]]


def others():
    main, worker = {"pid": 9, "tid": 1}, {"pid": 9, "tid": "worker"}
    memory = {"Device Id": 0, "Total Allocated": 512}
    return [
        [{"ph": "M", "name": "thread_name", **main, "args": {"name": "first"}}],
        [{"ph": "C", "name": "queue", "ts": 5, **main, "args": {"length": 1.5}}],
        [
            {"ph": "i", "name": "ready", "ts": 7, **main},
            {"ph": "i", "name": "[memory]", "ts": 8, **main, "args": memory},
        ],
        [
            {"ph": "b", "name": "load", "id": "0x1", "ts": 3, **main},
            {"ph": "e", "name": "load", "id": "0x1", "ts": 33, **worker},
        ],
        [
            {"ph": "s", "id": 1, "cat": "job", "ts": 0, **main},
            {"ph": "f", "bp": "e", "id": 1, "cat": "job", "ts": 0, **worker},
        ],
    ]


def write(directory, rng):
    maker = Maker(rng)
    for tid in (1, "worker"):
        maker.call(tid, 0, 10**6, 0)
    groups = maker.groups + others()
    rng.shuffle(groups)
    parts = [
        ("traceEvents", [event for group in groups for event in group]),
        ("distributedInfo", {"rank": 3}),
        ("baseTimeNanoseconds", 1_700_000_000 * 10**9),
        ("stackFrames", {"1": {"name": "leaf", "parent": "0"}, "0": {"name": "root", "category": "a.out"}}),
        ("samples", [{"pid": 9, "tid": 1, "ts": 4, "sf": "1", "name": "cycles", "weight": 11}]),
    ]
    rng.shuffle(parts)
    text = json.dumps(dict(parts), ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1]))
    (directory / "trace.json").write_text(text, encoding="utf-8")
    at_leaf = "select total(value) from samples join frames using (stack) where is_leaf and function ="
    launched = "stack in (select stack from frames where depth = 3 and function = 'cudaLaunchKernel')"
    return {
        f"select total(dur) from spans where name = 'fill(float*)' and {launched}": 1000 * sum(maker.kernels),
        "select count(*) from links": len(maker.kernels) + 1,
        "select sum(value) from samples where metric = 'wall_time' and rank = 3": 2 * 10**9,
        f"{at_leaf} 'forward'": 1000 * maker.own_time[NAMES[3]],
        f"{at_leaf} '😀'": 1000 * maker.own_time["😀"],
        f"{at_leaf} 'leaf' and depth = 1": 11,
        "select dur from spans where category = 'range'": 30_000,
        "select sum(value) * 2 from counters": 1027,
    }
