"""An HPCToolkit database of two ranks and a GPU stream, with structures larger than today's."""

import struct
from dataclasses import dataclass, field

FUNCTION, LOOP, LINE = range(3)
NODE, RANK, THREAD, GPUSTREAM = range(4)
INCLUSIVE = 3


class File:
    def __init__(self, kind, sections, padding):
        self.data = bytearray(b"HPCTOOLKIT" + kind + b"\4\0" + bytes(16 * sections))
        self.padding = bytes(padding)

    def put(self, content):
        self.data += bytes(-len(self.data) % 8) + content
        return len(self.data) - len(content)

    def text(self, text):
        return self.put(text.encode() + b"\0")

    def array(self, layout, rows):
        """Returns its offset, length and stride."""
        packed = b"".join(struct.pack(layout, *row) + self.padding for row in rows)
        return self.put(packed), len(rows), struct.calcsize(layout) + len(self.padding)

    def section(self, index, header):
        struct.pack_into("<QQ", self.data, 16 + 16 * index, len(header), self.put(header))


@dataclass
class Context:
    number: int
    construct: int
    name: str
    children: list = field(default_factory=list)


def grow(rng, contexts, construct, depth, name=None):
    context = Context(len(contexts) + 2, construct, name or rng.choice(["solve [a.out]", "pack", "sum"]))
    contexts.append(context)
    for _ in range(rng.randint(1, 2) if depth else 0):
        inner = FUNCTION if construct == LINE else rng.choice([LOOP, LINE])
        context.children.append(grow(rng, contexts, inner, depth - 1))
    return context


def put_contexts(file, contexts, module, source):
    packed = b""
    for context in contexts:
        size, children = put_contexts(file, context.children, module, source)
        is_call = context.construct == FUNCTION
        if is_call:
            words = [file.put(struct.pack("<4QII", file.text(context.name), module, 64, source, 1, 0))]
        else:
            words = [source, context.number]
        flags = 1 if is_call else 2
        packed += struct.pack(
            "<QQI4B8x", size, children, context.number, flags, is_call, context.construct, len(words)
        )
        packed += struct.pack(f"<{len(words)}Q", *words)
    return len(packed), file.put(packed) if packed else 0


def meta_file(roots, padding):
    file = File(b"meta", 8, padding)
    kinds = struct.pack("<4Q", *map(file.text, ["NODE", "RANK", "THREAD", "GPUSTREAM"]))
    file.section(1, struct.pack("<QB", file.put(kinds), 4))
    scopes = [
        file.put(struct.pack("<QB", file.text(name), kind)) for name, kind in (("point", 1), ("execution", 2))
    ]
    instances, count, instance_size = file.array("<QH6x", [(scopes[0], 0), (scopes[1], INCLUSIVE)])
    metrics = file.array("<3QH6x", [(file.text("CPUTIME (sec)"), instances, 0, count)])
    file.section(2, struct.pack("<QIBB", *metrics, instance_size))
    module, source = (file.put(struct.pack("<8xQ", file.text(path))) for path in ("/bin/a.out", "/src/a.c"))
    entry = (*put_contexts(file, roots, module, source), 1, 1, file.text("main thread"))
    file.section(3, struct.pack("<QHB", *file.array("<QQIH2xQ", [entry])))
    return file.data + b"_meta.db"


def profile_file(profiles, padding):
    file = File(b"prof", 2, padding)
    rows = [(0, 0, 0, 0, 0, 1)]
    for identifiers, microseconds in profiles:
        ordered = sorted(microseconds.items())
        values = file.put(b"".join(struct.pack("<Hd", INCLUSIVE, value / 1e6) for _, value in ordered))
        index = file.put(b"".join(struct.pack("<IQ", number, i) for i, (number, _) in enumerate(ordered)))
        identity = b"".join(struct.pack("<B3xIQ", kind, number, number) for kind, number in identifiers)
        rows.append(
            (len(ordered), values, len(ordered), index, file.put(struct.pack("<H6x", 3) + identity), 0)
        )
    file.section(0, struct.pack("<QIB", *file.array("<QQI4xQQI4x", rows)))
    return file.data + b"_prof.db"


def trace_file(lines, padding):
    file = File(b"trce", 1, padding)
    rows = []
    for profile, records in lines.items():
        start = file.put(b"".join(struct.pack("<QI", 10**18 + time, number) for time, number in records))
        rows.append((profile, start, start + 12 * len(records)))
    file.section(0, struct.pack("<QIB19x", *file.array("<I4xQQ", rows)))
    return file.data + b"trace.db"


def inclusive(context, own, totals):
    totals[context.number] = own[context.number] + sum(
        inclusive(child, own, totals) for child in context.children
    )
    return totals[context.number]


def write(directory, rng):
    contexts = []
    main = grow(rng, contexts, FUNCTION, 4, "main")
    launch = grow(rng, contexts, FUNCTION, 0, "<gpu kernel>")
    launch.children.append(grow(rng, contexts, FUNCTION, 0, "stencil"))
    main.children.append(launch)
    costs = [{context.number: rng.randint(1, 10**6) for context in contexts} for _ in range(2)]
    profiles = []
    for rank, own in enumerate(costs):
        totals = {9999: 5}  # an instruction, which meta.db leaves out
        totals[0] = totals[1] = inclusive(main, own, totals)
        profiles.append(([(NODE, 1), (RANK, rank), (THREAD, 0)], totals))
    profiles.append(([(NODE, 1), (RANK, 1), (GPUSTREAM, 0)], {}))
    lines = {1: [(0, main.number), (700, 3), (900, 0)], 3: [(100, contexts[-1].number), (350, 0)]}
    padding = rng.choice([0, 8])
    (directory / "meta.db").write_bytes(meta_file([main], padding))
    (directory / "profile.db").write_bytes(profile_file(profiles, padding))
    (directory / "trace.db").write_bytes(trace_file(lines, padding))
    cpu = "select total(value) from samples where metric = 'cpu_time' and ts is null and"
    line = rng.choice([context for context in contexts if context.construct != FUNCTION])
    return {
        f"{cpu} rank = 1": 1000 * sum(costs[1].values()),
        f"{cpu} rank = 0 and stack in (select stack from frames where line = {line.number})": 1000
        * profiles[0][1][line.number],
        "select sum(value) from samples where metric = 'trace_time'": 900,
        "select dur from spans join frames using (stack) where name = 'stencil' and function = 'main'": 250,
        "select count(*) from frames where function like '%[a.out]%'": 0,
    }
