#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

namespace wavelens::unwind {

// What a Row comes down to for nearly every instruction, in one word.
struct Rule {
  static constexpr int64_t kLargestFrame = (1 << 24) - 1;

  enum Kind : uint32_t {
    kAbsent,
    kFromSp,  // the CFA is sp + cfa_offset
    kFromFp,
    kEnd,
    kComplex,  // the whole Row is needed
    kNoEntry,
  };

  Kind kind : 8 = kAbsent;
  uint32_t cfa_offset : 24 = 0;
  int16_t fp_offset = 0;  // where the caller's frame pointer is saved, from the CFA; 0 if it is unchanged
  int16_t pc_offset = 0;  // likewise for the return address
};

// Shared by all threads with no lock: a slot holds its key XORed with its rule, so a torn one matches no key.
// Keys depend on a module's content and not on where it is loaded, so unloading makes nothing stale.
// Zeroed memory is an empty cache.
class RuleCache {
 public:
  Rule find(uint64_t key) const {
    const Slot& slot = slots_[index(key)];
    const uint64_t rule = slot.rule.load(std::memory_order_relaxed);
    return (slot.check.load(std::memory_order_relaxed) ^ rule) == key ? std::bit_cast<Rule>(rule) : Rule{};
  }

  void store(uint64_t key, Rule rule) {
    Slot& slot = slots_[index(key)];
    slot.rule.store(std::bit_cast<uint64_t>(rule), std::memory_order_relaxed);
    slot.check.store(std::bit_cast<uint64_t>(rule) ^ key, std::memory_order_relaxed);
  }

 private:
  static constexpr unsigned kIndexBits = 14;

  struct Slot {
    std::atomic<uint64_t> rule;
    std::atomic<uint64_t> check;
  };

  static uint64_t index(uint64_t key) { return key * 0x9E3779B97F4A7C15 >> (64 - kIndexBits); }

  Slot slots_[1U << kIndexBits] = {};
};

}  // namespace wavelens::unwind
