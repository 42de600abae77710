#pragma once

#include <cstddef>
#include <cstdint>

#include "format/probe_records.hpp"
#include "format/ring_records.hpp"
#include "runtime/own_memory.hpp"
#include "unwind/unwinder.hpp"

namespace wavelens::runtime {

// The call paths that one ring's recorder has been told, each as the return addresses that made it and their
// places on the stack. If all are in place again, so is the path. Comparing them is several times cheaper
// than unwinding, because no load depends on another.
//
// Places count down from the top of the stack, so a later thread may use what an earlier one left. Zeroed
// memory is an empty memo.
class PathMemo {
 public:
  static constexpr size_t kNoSlot = ring::kPathSlots;

  // `site` is where the innermost return address lies.
  size_t find(ring::Topic topic, const uint64_t* site, const StackBounds& stack) const {
    if (!is_on(stack, site)) return kNoSlot;
    const uint64_t depth = stack.high - reinterpret_cast<uint64_t>(site);
    const size_t first_slot = set_of(depth, *site);
    for (size_t slot = first_slot; slot < first_slot + kWays; ++slot) {
      const Entry& entry = entries_[slot];
      if (entry.depth == depth && entry.topic == static_cast<uint16_t>(topic) &&
          is_in_place(entry, stack.high))
        return slot;
    }
    return kNoSlot;
  }

  // `frames` starts with the one that `site` returns to. kNoSlot if the path is not all on this stack, or has
  // a frame that no return address made, as under a signal handler.
  size_t add(ring::Topic topic, const uint64_t* site, const StackBounds& stack, const unwind::Frames& frames);
  void clear() { start_ = ++end_; }

 private:
  static constexpr size_t kWays = 4;
  static constexpr size_t kCapacity = 32768;  // return addresses, of all paths together
  static constexpr size_t kLongestPath = kCapacity / 8;

  struct Entry {
    uint64_t first;  // counts all return addresses ever stored; those before start_ are gone
    uint32_t depth;
    uint16_t count;
    uint16_t topic;
  };

  static bool is_on(const StackBounds& stack, const uint64_t* site) {
    const auto address = reinterpret_cast<uint64_t>(site);
    return address >= stack.low && address < stack.high && stack.high - address <= UINT32_MAX;
  }
  static size_t set_of(uint64_t depth, uint64_t return_address) {
    return ((return_address + (depth << 20)) * 0x9E3779B97F4A7C15 >> 48) % (ring::kPathSlots / kWays) * kWays;
  }
  bool is_in_place(const Entry& entry, uint64_t top) const {
    if (entry.first < start_) return false;
    for (size_t i = entry.first - start_, end = i + entry.count; i < end; ++i) {
      if (*reinterpret_cast<const uint64_t*>(top - depths_[i]) != return_addresses_[i]) return false;
    }
    return true;
  }

  alignas(64) Entry entries_[ring::kPathSlots];
  uint64_t start_;
  uint64_t end_;
  uint32_t depths_[kCapacity];
  uint64_t return_addresses_[kCapacity];
};

}  // namespace wavelens::runtime
