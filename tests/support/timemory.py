"""Makes ROCm Systems Profiler's JSON of one metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass
class Node:
    name: str
    own: float
    children: Sequence["Node"] = ()
    thread: int = 0
    laps: int = 1

    @property
    def entry(self) -> Json:
        below = sum(child.entry["repr_data"] for child in self.children if child.thread == self.thread)
        return {"laps": self.laps, "value": -1, "repr_data": self.own + below}


def as_list(node: Node, depth: int = 0) -> Iterator[Json]:
    branch = "  " * (depth - 1) + "|_" if depth else ""
    yield {"prefix": f"|{node.thread}>>> {branch}{node.name}", "depth": depth, "entry": node.entry}
    for child in node.children:
        yield from as_list(child, depth + 1)


def as_tree(node: Node, pid: int) -> Json:
    about = {"prefix": node.name, "tid": [node.thread], "pid": [pid], "inclusive": {"entry": node.entry}}
    return {"node": about, "children": [as_tree(child, pid) for child in node.children]}


def document(metric: str, ranks: Sequence[Node], unit: str = "", forms: str = "list tree") -> Json:
    """With a call graph for each rank, whose pid is 100 more."""
    body: Json = {"unit_repr": unit, "unit_value": {"MB": 10**6, "sec": 10**9}.get(unit, 1)}
    body["mpi_size"] = len(ranks)
    if "list" in forms:
        body["ranks"] = [{"rank": rank, "graph": list(as_list(root))} for rank, root in enumerate(ranks)]
    if "tree" in forms:
        roots = [Node("unknown-hash=0", 0, [root], thread=4086) for root in ranks]
        body["graph"] = [[as_tree(root, 100 + rank)] for rank, root in enumerate(roots)]
    return {"timemory": {metric: body}}
