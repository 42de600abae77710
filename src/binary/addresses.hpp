#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace wavelens::binary {

// The addresses to name: ascending, each once. Every table is scanned once against them instead of being
// indexed, so memory follows the number of addresses and not the size of the binary.
using Addresses = std::span<const uint64_t>;

struct Range {
  uint64_t start = 0;
  uint64_t size = 0;

  bool contains(uint64_t address) const { return address >= start && address - start < size; }
};

// The index of the first address that is not below `start`.
inline size_t first_from(Addresses addresses, uint64_t start) {
  return std::lower_bound(addresses.begin(), addresses.end(), start) - addresses.begin();
}

// Calls `visit` with the index of each address in the range.
void for_each_in(Addresses addresses, Range range, auto&& visit) {
  for (size_t i = first_from(addresses, range.start); i < addresses.size() && range.contains(addresses[i]);
       ++i) {
    visit(i);
  }
}

}  // namespace wavelens::binary
