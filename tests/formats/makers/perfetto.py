"""A Perfetto trace of two ranks, in the manners of AMD's tools and of Perfetto's SDK."""

import zlib
from collections import Counter

from formats.protobuf import Fixed, message, varint

BOOT = 5_000_000_000
UNIX_SHIFT = 1_700_000_000_123_456_789
MONOTONIC_SHIFT = -777
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
NAMES = ["solve", "std::map<int, int>::find", "=1+1", 'naïve "sum"; </script>]]>\'', "a,b"]


def trace(packets):
    return message({1: list(packets)})


def stored_zstd(content):
    """A frame with one block that is not compressed."""
    return b"\x28\xb5\x2f\xfd\x00\x58" + (len(content) << 3 | 1).to_bytes(3, "little") + content


def annotations(values):
    kinds = {bool: 2, int: 4, float: 5, str: 6}
    return [
        {10: name, 11: annotations(value)}
        if isinstance(value, dict)
        else {10: name, kinds[type(value)]: value}
        for name, value in values.items()
    ]


class Writer:
    """One sequence, with its interned names and an incremental clock."""

    def __init__(self, sequence, default_track, rng):
        self.sequence, self.rng, self.now, self.names = sequence, rng, BOOT, {}
        clocks = [{1: 6, 2: BOOT}, {1: 64, 2: BOOT, 3: 1}]
        self.packets = [{10: sequence, 13: 1, 6: {1: clocks}, 59: {58: 64, 11: {11: default_track}}}]

    def add(self, fields, time=None):
        stamp = {}
        if time is not None and time >= self.now and self.rng.random() < 0.6:
            stamp, self.now = {8: time - self.now}, time
        elif time is not None:
            stamp = self.rng.choice([{8: time, 58: 6}, {8: time + MONOTONIC_SHIFT, 58: 3}])
        self.packets.append({10: self.sequence, 13: 2, **stamp, **fields})

    def event(self, kind, time, name=None, category=None, track=None, values=None, more=None):
        fields, interned = (
            {9: kind, 11: track, 22: category, 4: annotations(values or {}), **(more or {})},
            None,
        )
        if name is not None:
            if name not in self.names:
                self.names[name] = len(self.names) + 1
                interned = {2: {1: self.names[name], 2: name}}
            fields[10] = self.names[name]
        self.add({11: fields, 12: interned}, time)

    def slice(self, start, duration, name, category, track=None, **rest):
        self.event(BEGIN, start, name, category, track, **rest)
        self.event(END, start + duration, track=track)


class Rank:
    def __init__(self, rank, rng, totals):
        self.rng, self.totals, self.pid = rng, totals, 100 + rank
        self.process, self.thread, self.worker, self.queue, self.counter, self.sampled = range(
            10 * rank + 1, 10 * rank + 7
        )
        self.main = Writer(2 * rank + 2, self.thread, rng)
        self.helper = Writer(2 * rank + 3, self.worker, rng)
        for track in [
            {1: self.thread, 5: self.process, 4: {1: self.pid, 2: self.pid, 5: "main"}},
            {1: self.process, 3: {1: self.pid, 6: "/opt/app", 8: [f"rank {rank}", "host node1"]}},
            {1: self.worker, 5: self.process, 2: f"THREAD 1 ({self.pid + 50})"},
            {1: self.queue, 5: self.process, 10: f"GPU Kernel Dispatch [{rank}] Queue 1"},
            {1: self.counter, 5: self.process, 2: "memory", 8: {4: 1024, 5: 1}},
            {1: self.sampled, 5: self.process, 2: f"Thread 0 (S) {self.pid}"},
        ]:
            self.main.add({60: track})
        frames = [{1: 1, 2: 1, 3: 1}, {1: 2, 2: 2, 3: 1, 5: 1, 6: 12}, {1: 3, 3: 1, 4: 0x40}]
        self.main.add({12: {
            5: [{1: 1, 2: "start"}, {1: 2, 2: rng.choice(NAMES)}], 17: {1: 1, 2: "libapp.so"},
            18: {1: 1, 2: "app.c"}, 19: {1: 1, 7: 1}, 6: frames, 50: {1: 1, 2: "cpu_time", 3: 1},
            7: [{1: 1, 2: [1, 2]}, {1: 2, 2: varint(1) + varint(2) + varint(3)}],
        }})  # fmt: skip
        self.main.event(BEGIN, BOOT, "main", "host")
        steps = rng.randint(3, 5)
        for step in range(steps):
            start, flow = BOOT + 10_000 * step + 1000, 1000 * rank + 10 * step
            self.launch(start, flow + 1, 4 + rank)
            self.hand_over(start + 3000, flow + 3)
            self.measure(start + 6000)
        self.main.event(END, BOOT + 10_000 * steps + 1000)
        totals["main"] += 10_000 * steps + 1000

    def launch(self, start, flow, agent):
        """The kernel may last into the next one, on the same track."""
        rng, duration, size = self.rng, self.rng.randint(9000, 14_000), self.rng.randint(1, 10**10)
        self.main.slice(start, 500, "hipLaunchKernel", "rocm_hip_api", more={47: Fixed(flow)})
        shape = rng.choice([("(8,8,1)", "(64,16,1)"), (64, 512)])
        values = {
            "node_id": agent,
            "queue": 1,
            "workgroup_size": shape[0],
            "grid_size": shape[1],
            "L2Hit": 0.25,
        }
        name = rng.choice(NAMES) + " [clone .kd]"
        self.helper.slice(
            start + 600,
            duration,
            name,
            "rocm_kernel_dispatch",
            self.queue,
            values=values,
            more={47: Fixed(flow)},
        )
        self.main.slice(start + 1000, 900, "hipMemcpy", "hip_api", more={36: flow + 1})
        values = {"src_agent": f"Agent-{agent}", "dst_agent": "Agent-0", "copy_bytes": size}
        self.helper.slice(
            start + 1100,
            700,
            "MEMORY_COPY_DEVICE_TO_HOST",
            "memory_copy",
            self.queue,
            values=values,
            more={36: flow + 1},
        )
        self.totals.update(steps=1, kernel_time=duration, bytes=size)

    def hand_over(self, start, flow):
        rng = self.rng
        values = {"size": {"rows": rng.randint(-5, 99)}, "text": "x", "ok": True}
        self.main.slice(start, 800, rng.choice(NAMES), "user", values=values, more={47: Fixed(flow)})
        self.helper.slice(start + 900, 400, "take", "host", more={rng.choice([47, 48]): Fixed(flow)})
        self.main.event(INSTANT, start + 2000, "done", more={55: {1: [{1: "inlined", 2: "a.c", 3: 7}]}})
        self.totals["rows"] += values["size"]["rows"]

    def measure(self, time):
        rng, task = self.rng, {2: self.pid, 3: self.pid}
        weight, cycles, growth = (rng.randint(1, 10**6) for _ in range(3))
        sample = {
            1: task,
            6: rng.randint(1, 2),
            10: 1,
            11: weight,
            12: {2: "cycles", 3: 2},
            14: varint(cycles),
        }
        self.main.add({135: sample}, time)
        self.main.add({66: {**task, 4: 2}}, time + 1)
        if rng.random() < 0.5:
            self.main.event(COUNTER, time + 2, track=self.counter, more={30: growth})
        else:
            self.main.event(
                COUNTER, time + 2, track=self.counter, more={44: 0.0, 31: self.counter, 12: growth}
            )
        for name in ("start", "solve"):
            self.main.slice(time, 1500, name, "timer_sampling", self.sampled)
        self.totals.update(cpu_time=weight, cycles=cycles, memory=1024 * growth)


def packed(packets, rng):
    manner = rng.choice(["plain", "plain", "zlib", "zstd"])
    if manner == "plain":
        return trace(packets)
    return trace(
        [{50: zlib.compress(trace(packets))} if manner == "zlib" else {133: stored_zstd(trace(packets))}]
    )


def write(directory, rng):
    totals = Counter()
    clocks = [{1: 6, 2: BOOT}, {1: 1, 2: BOOT + UNIX_SHIFT}, {1: 3, 2: BOOT + MONOTONIC_SHIFT}]
    content = trace([{10: 1, 6: {1: clocks}}])
    for rank in (Rank(0, rng, totals), Rank(1, rng, totals)):
        # Either thread's events may come first, but not before the tracks are described.
        pieces = [rank.main.packets[8:], rank.helper.packets]
        rng.shuffle(pieces)
        content += b"".join(packed(packets, rng) for packets in [rank.main.packets[:8], *pieces])
    (directory / "run.pftrace").write_bytes(content)

    steps = totals["steps"]
    linked = "links join spans cause on cause.id = from_span join spans effect on effect.id = to_span"
    return {
        "select count(*) from spans": 2 + 7 * steps,
        "select sum(dur) from spans where name = 'main'": totals["main"],
        "select sum(value) from samples where metric = 'wall_time' and pid = tid": totals["main"],
        "select sum(dur) from spans where category = 'kernel' and name not like '%.kd%'": totals[
            "kernel_time"
        ],
        "select sum(bytes) from spans where name = 'device to host'": totals["bytes"],
        "select count(*) from tracks where kind = 'gpu_queue' and device = rank": 4,
        f"select count(*) from {linked} where kind = 'launch' and effect.ts - cause.ts in (100, 600)": 2
        * steps,
        f"select count(*) from {linked} where effect.tid = cause.pid + 50"
        " and cause.category = 'region'": steps,
        "select count(*) from links": 3 * steps,
        "select sum(value) from span_values where name = 'grid_x'": 8 * steps,
        "select sum(4 * value) from span_values where name = 'L2Hit'": steps,
        "select sum(value) from span_values where name = 'size.rows'": totals["rows"],
        "select count(*) from spans join frames using (stack) where category = 'mark' and line = 7": steps,
        "select sum(value) from samples join frames using (stack) where metric = 'cpu_time' "
        "and line = 12": totals["cpu_time"],
        "select sum(value) from samples where metric = 'cycles'": totals["cycles"],
        "select sum(value) from samples join frames using (stack) where metric = 'samples' "
        "and function = 'libapp.so+0x40'": steps,
        "select sum(value) from samples join frames using (stack) where metric = 'trace_time' "
        "and depth = 1 and tid = pid": 1500 * steps,
        "select sum(most) from (select max(value) most from counters group by track)": totals["memory"],
        "select count(*) from losses": 0,
    }
