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
// The paths form a radix tree in a hash table. The innermost return address leads to a first candidate. Where
// the stack differs from that, the point of difference and the word found there lead to the next. Programs
// repeat themselves, so before all that, the path is tried that came after the previous one last time.
//
// Places count down from the top of the stack, so a later thread may use what an earlier one left. Zeroed
// memory is an empty memo, and a full one starts again.
class PathMemo {
 public:
  static constexpr size_t kNoSlot = ring::kPathSlots;

  // `site` is where the innermost return address lies.
  size_t find(ring::Topic topic, const uint64_t* site, const StackBounds& stack);
  // The same, but it tries only the path that is expected.
  size_t find_expected(ring::Topic topic, const uint64_t* site, const StackBounds& stack) {
    const size_t expected = entries_[last_slot_].successor;
    return is_on(stack, site) && is_in_place(entries_[expected], topic, site, stack.high)
               ? last_slot_ = expected
               : kNoSlot;
  }

  // For a path that find() did not know. `frames` starts with the one that `site` returns to. kNoSlot if the
  // path is not all on this stack, or has a frame that no return address made, as under a signal handler.
  size_t add(ring::Topic topic, const uint64_t* site, const StackBounds& stack, const unwind::Frames& frames);
  void clear();
  // It changes whenever slots come to mean other paths.
  uint32_t generation() const { return generation_; }

 private:
  static constexpr size_t kCapacity = 262144;  // return addresses, of all paths together
  static constexpr size_t kLongestPath = 4096;
  static constexpr size_t kMostPaths = ring::kPathSlots / 2;

  // Where a search has got to: a point of difference, or a topic and a depth, and the word found there.
  struct Key {
    uint64_t point;
    uint64_t word;
  };
  struct Entry {
    Key key;
    uint32_t generation;  // it is empty unless this is one more than the memo's
    uint32_t first;
    uint16_t count;
    uint16_t shared;  // so many have been compared on the way here
    uint16_t topic;
    uint16_t successor;
  };
  struct Search {
    size_t slot;  // the path's, or the empty one where it belongs
    bool is_found;
    Key key;
    const Entry* last;  // the candidate that differed, if there was one
  };

  static bool is_on(const StackBounds& stack, const uint64_t* site) {
    const auto address = reinterpret_cast<uint64_t>(site);
    return address >= stack.low && address < stack.high && stack.high - address <= UINT32_MAX;
  }
  static size_t home_of(Key key) {
    return ((key.word ^ key.point << 24) * 0x9E3779B97F4A7C15 >> 48) % ring::kPathSlots;
  }

  bool is_in_place(const Entry& entry, ring::Topic topic, const uint64_t* site, uint64_t top) const {
    if (entry.generation != generation_ + 1 || entry.topic != static_cast<uint16_t>(topic) ||
        top - depths_[entry.first] != reinterpret_cast<uint64_t>(site)) {
      return false;
    }
    for (size_t index = entry.first, end = index + entry.count; index != end; ++index) {
      if (*reinterpret_cast<const uint64_t*>(top - depths_[index]) != return_addresses_[index]) return false;
    }
    return true;
  }

  Search search_for(ring::Topic topic, const uint64_t* site, uint64_t top) const;

  Entry entries_[ring::kPathSlots];
  uint32_t generation_;
  size_t last_slot_;
  size_t path_count_;
  size_t end_;
  uint32_t depths_[kCapacity];
  uint64_t return_addresses_[kCapacity];
};

}  // namespace wavelens::runtime
