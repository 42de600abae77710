#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <utility>

#include "base/hash.hpp"

namespace wavelens::model {

// Gives each distinct pair of numbers an id, such as a tree's node for (parent, frame).
class PairIds {
 public:
  // The pair's id and whether it is new. A new pair gets `next_id`.
  std::pair<uint32_t, bool> intern(uint32_t first, uint32_t second, size_t next_id) {
    const auto [entry, is_new] = ids_.try_emplace({first, second}, static_cast<uint32_t>(next_id));
    return {entry->second, is_new};
  }

  void reserve(size_t count) { ids_.reserve(count); }

 private:
  // Two halves need no 8-byte alignment, which makes a bucket 16 bytes instead of 24.
  using Key = std::pair<uint32_t, uint32_t>;
  struct Hash {
    size_t operator()(Key key) const { return mix_bits(uint64_t{key.first} << 32 | key.second); }
  };

  tsl::robin_map<Key, uint32_t, Hash> ids_;
};

}  // namespace wavelens::model
