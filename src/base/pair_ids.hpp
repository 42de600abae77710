#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "base/hash.hpp"

namespace wavelens {

// Gives each distinct pair of numbers an id, such as a tree's node for (parent, frame). The first number must
// be an index into some table. Most nodes of a call tree have one child, which is then found with no hashing.
class PairIds {
 public:
  // The pair's id and whether it is new. A new pair gets `next_id`.
  std::pair<uint32_t, bool> intern(uint32_t first, uint32_t second, size_t next_id) {
    const auto id = static_cast<uint32_t>(next_id);
    if (first >= earliest_.size()) earliest_.resize(2 * size_t{first} + 1);
    Earliest& earliest = earliest_[first];
    const bool is_earliest = earliest.id == kNone;
    if (is_earliest) earliest = {second, id};
    if (earliest.second == second) return {earliest.id, is_earliest};
    const auto [entry, is_new] = others_.try_emplace({first, second}, id);
    return {entry->second, is_new};
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Earliest {
    uint32_t second = 0;
    uint32_t id = kNone;
  };
  // Two halves need no 8-byte alignment, which makes a bucket 16 bytes instead of 24.
  using Key = std::pair<uint32_t, uint32_t>;
  struct Hash {
    size_t operator()(Key key) const { return mix_bits(uint64_t{key.first} << 32 | key.second); }
  };

  std::vector<Earliest> earliest_;  // by the first number
  tsl::robin_map<Key, uint32_t, Hash> others_;
};

}  // namespace wavelens
