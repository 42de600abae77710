#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace wavelens::binary {

// The addresses to name: ascending, each once. Every table is scanned once against them instead of being
// indexed, so memory follows the number of addresses and not the size of the binary.
using Addresses = std::span<const uint64_t>;

struct Range {
  uint64_t start = 0;
  uint64_t size = 0;

  bool contains(uint64_t address) const { return address >= start && address - start < size; }
};

// The index of the first address that is not below `start`. It runs for every row of every table, in an order
// that defeats branch prediction, so it has no branch that depends on the data.
inline size_t first_from(Addresses addresses, uint64_t start) {
  if (addresses.empty()) return 0;
  size_t first = 0;
  for (size_t left = addresses.size(); left > 1; left -= left / 2) {
    first += addresses[first + left / 2 - 1] < start ? left / 2 : 0;
  }
  return first + (addresses[first] < start ? 1 : 0);
}

inline void sort_and_deduplicate(std::vector<uint64_t>& addresses) {
  std::sort(addresses.begin(), addresses.end());
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
}

// Calls `visit` with the index of each address in the range.
void for_each_in(Addresses addresses, Range range, auto&& visit) {
  for (size_t i = first_from(addresses, range.start); i < addresses.size() && range.contains(addresses[i]);
       ++i) {
    visit(i);
  }
}

}  // namespace wavelens::binary
