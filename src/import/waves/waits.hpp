#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

namespace wavelens::importers::waves {

// The hardware counts the memory operations that a wave has under way, and a wait blocks until a count has
// fallen to a number. So which operations it waits for follows from the order of the instructions alone.
constexpr size_t kWaitCounters = 6;

// What one instruction does to those counts.
struct WaitRole {
  // `generation` is 9 for gfx9xx, and so on.
  WaitRole(std::string_view text, int64_t generation);

  uint8_t raises = 0;                                                    // a bit for each counter
  bool is_unordered = false;                                             // it may finish before earlier ones
  std::array<int64_t, kWaitCounters> leaves = {-1, -1, -1, -1, -1, -1};  // of a wait, where it is not -1
};

// Follows one wave.
class WaitTracker {
 public:
  // Takes the next instruction, and returns the earlier steps that are certain to be over once it is. One
  // that raises two counters is returned twice.
  std::vector<size_t> add(size_t step, const WaitRole& role);

 private:
  std::array<std::deque<size_t>, kWaitCounters> pending_;
  std::array<bool, kWaitCounters> has_unordered_ = {};
};

}  // namespace wavelens::importers::waves
