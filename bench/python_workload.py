"""Ordinary Python work, some 20 frames deep, in bytecode and in C. Writes its wall time to the file named."""

import ast
import inspect
import json
import re
import sys
import time
from pathlib import Path


def work(source: str) -> int:
    tree = ast.parse(source)
    text = ast.unparse(tree)
    counts: dict[str, int] = {}
    for word in re.findall(r"\w+", text):
        counts[word] = counts.get(word, 0) + 1
    return len(json.loads(json.dumps(sorted(counts.items()), indent=1)))


def main() -> None:
    source = inspect.getsource(inspect)
    start = time.perf_counter()
    for _ in range(40):
        work(source)
    Path(sys.argv[1]).write_text(str(time.perf_counter() - start))


if __name__ == "__main__":
    main()
