"""Builds a C++ program with over 200 MB of DWARF, which spends about 3 s in deeply inlined code all over it.

Compiling that much would take an hour. So a few units are compiled, and each object is copied many times
with its namespace renamed in place, which renames its symbols and its debug strings alike.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MIN_DWARF_BYTES = 210_000_000
COMPILE = ["g++", "-std=c++17", "-O2", "-g"]
DISTINCT_UNITS = 2
PLACEHOLDER = "unitXXXX"

UNIT = """
#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <numeric>
#include <string>
#include <unordered_map>
#include <vector>

namespace unitXXXX {

template <int Kind>
struct Item {
  uint64_t key;
  double weight;
  bool operator<(const Item& other) const { return key < other.key; }
};

template <int Kind, int Depth>
struct Mixer {
  [[gnu::always_inline]] static uint64_t mix(uint64_t value) {
    value = (value ^ (value >> (7 + Depth))) * (0x9E3779B97F4A7C15 + 2 * Kind);
    if constexpr (Depth > 0) value += Mixer<Kind, Depth - 1>::mix(value);
    return value;
  }
};

template <int Kind>
[[gnu::noinline]] uint64_t work(uint64_t seed) {
  std::vector<Item<Kind>> items;
  for (int i = 0; i < 200; ++i) items.push_back({seed = Mixer<Kind, 8>::mix(seed + i), i * 0.5});
  std::sort(items.begin(), items.end());
  std::map<Item<Kind>, std::string> ordered;
  std::unordered_map<uint64_t, Item<Kind>> hashed;
  std::deque<Item<Kind>> recent;
  for (const auto& item : items) {
    if (item.key % 8 == 0) ordered[item] = std::to_string(item.key % 1000);
    hashed[item.key % 16] = item;
    recent.push_front(item);
  }
  std::stable_sort(recent.begin(), recent.end(), [](auto& a, auto& b) { return a.weight < b.weight; });
  const auto add = [](uint64_t sum, const auto& item) { return Mixer<Kind, 4>::mix(sum + item.key); };
  return std::accumulate(recent.begin(), recent.end(), ordered.size() + hashed.size(), add);
}

template <int... Kinds>
uint64_t work_on_all(uint64_t seed, std::integer_sequence<int, Kinds...>) {
  ((seed = work<FIRST_KIND + Kinds>(seed)), ...);
  return seed;
}

uint64_t run(uint64_t seed) { return work_on_all(seed, std::make_integer_sequence<int, 6>()); }

}  // namespace unitXXXX
"""

MAIN = """
#include <cstdint>
#include <cstdio>
#include <ctime>

DECLARATIONS

int main() {
  uint64_t (*const units[])(uint64_t) = {ENTRIES};
  uint64_t seed = 1;
  while (std::clock() < 3 * CLOCKS_PER_SEC) {
    for (const auto run : units) seed = run(seed);
  }
  std::puts("done");
}
"""


def dwarf_bytes(path: Path, with_strings: bool = True) -> int:
    """The size of a file's debug sections."""
    table = subprocess.run(["size", "-A", path], check=True, capture_output=True, text=True).stdout
    rows = (line.split() for line in table.splitlines() if line.startswith(".debug_"))
    return sum(int(size) for name, size, _ in rows if with_strings or not name.endswith("_str"))


def compile_unit(source: Path, scratch: Path, index: int) -> Path:
    output = scratch / f"original{index}.o"
    subprocess.run([*COMPILE, f"-DFIRST_KIND={index * 100}", "-c", source, "-o", output], check=True)
    return output


def multiply(originals: list[Path], scratch: Path) -> dict[str, Path]:
    """Copies of the objects, by namespace. Strings are not counted, because the linker merges equal ones."""
    count = MIN_DWARF_BYTES // min(dwarf_bytes(path, with_strings=False) for path in originals) + 1
    contents = [path.read_bytes() for path in originals]
    copies = {f"unit{index:04}": scratch / f"unit{index:04}.o" for index in range(count)}
    for index, (name, path) in enumerate(copies.items()):
        path.write_bytes(contents[index % len(contents)].replace(PLACEHOLDER.encode(), name.encode()))
    return copies


def main_source(namespaces: list[str]) -> str:
    declarations = "\n".join(f"namespace {name} {{ uint64_t run(uint64_t); }}" for name in namespaces)
    entries = ", ".join(f"{name}::run" for name in namespaces)
    return MAIN.replace("DECLARATIONS", declarations).replace("ENTRIES", entries)


def build(directory: Path) -> Path:
    """Returns the program, which is built under `directory` unless it is there already."""
    version = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]
    home = directory.resolve() / f"big-program-{version}"
    program = home / "big_program"
    if program.exists():
        return program
    home.mkdir(parents=True, exist_ok=True)
    unit, main = home / "unit.cpp", home / "main.cpp"
    unit.write_text(UNIT)
    with tempfile.TemporaryDirectory(dir=home) as name, ThreadPoolExecutor() as pool:
        scratch = Path(name)
        originals = list(pool.map(lambda index: compile_unit(unit, scratch, index), range(DISTINCT_UNITS)))
        copies = multiply(originals, scratch)
        main.write_text(main_source(list(copies)))
        unfinished = scratch / program.name
        subprocess.run([*COMPILE, main, *copies.values(), "-o", unfinished], check=True)
        os.replace(unfinished, program)
    return program


if __name__ == "__main__":
    built = build(Path(sys.argv[1] if len(sys.argv) > 1 else "build/bench"))
    print(f"{built}: {dwarf_bytes(built) / 1e6:.0f} MB of DWARF")
