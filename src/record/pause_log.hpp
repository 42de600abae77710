#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

namespace wavelens::record {

// When a process has lately been paused, as far as the recorder saw: exactly where it did the pausing, and to
// within a drain where the program did.
class PauseLog {
 public:
  void observe(uint64_t ticks, bool is_paused) {
    constexpr size_t kMostChanges = 256;
    if (!changes_.empty() && changes_.back().is_paused == is_paused) return;
    changes_.push_back({ticks, changes_.empty() ? 0 : measured_ticks_until(ticks), is_paused});
    if (changes_.size() > kMostChanges) changes_.pop_front();
  }

  bool is_paused() const { return !changes_.empty() && changes_.back().is_paused; }

  // The reading of a clock that stands still in pauses.
  int64_t measured_ticks_until(uint64_t ticks) const {
    if (changes_.empty()) return 0;
    const auto next = std::partition_point(changes_.begin() + 1, changes_.end(),
                                           [&](const Change& change) { return change.ticks <= ticks; });
    const Change& last = *(next - 1);
    return last.measured_ticks + (last.is_paused ? 0 : static_cast<int64_t>(ticks - last.ticks));
  }

 private:
  struct Change {
    uint64_t ticks;
    int64_t measured_ticks;
    bool is_paused;
  };

  std::deque<Change> changes_;
};

}  // namespace wavelens::record
