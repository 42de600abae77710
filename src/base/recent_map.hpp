#pragma once

#include <tsl/robin_map.h>

#include <cstdint>

#include "base/hash.hpp"

namespace wavelens {

// For keys of which nobody says when they are finished with. It keeps at least the `capacity` entries that
// were last set or found, and at most twice as many.
template <class Value>
class RecentMap {
 public:
  explicit RecentMap(size_t capacity) : capacity_(capacity) {}

  void set(uint64_t key, Value value) {
    if (newer_.size() >= capacity_) {
      older_.swap(newer_);
      newer_.clear();
    }
    newer_[key] = value;
  }

  // Value{} if there is none.
  Value get(uint64_t key) {
    if (const auto entry = newer_.find(key); entry != newer_.end()) return entry->second;
    const auto entry = older_.find(key);
    if (entry == older_.end()) return {};
    const Value value = entry->second;
    set(key, value);
    return value;
  }

 private:
  size_t capacity_;
  tsl::robin_map<uint64_t, Value, MixedHash> newer_;
  tsl::robin_map<uint64_t, Value, MixedHash> older_;
};

}  // namespace wavelens
