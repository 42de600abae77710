#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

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

// The pauses that a process's next batch will store.
class EndedPauses {
 public:
  static constexpr size_t kMostInBatch = 256;

  struct Pause {
    uint64_t start_ticks = 0;
    uint64_t end_ticks = 0;
    std::string_view name;
  };

  // The name is empty while the process is recorded. Beyond the bound the last pause grows, so time that was
  // not recorded never passes for time that was.
  void observe(uint64_t ticks, std::string_view name) {
    if (name == open_.name) return;
    if (!open_.name.empty()) {
      if (ended_.size() < kMostInBatch) ended_.push_back(open_);
      ended_.back().end_ticks = ticks;
    }
    open_ = {ticks, ticks, name};
  }

  std::vector<Pause> take() { return std::exchange(ended_, {}); }

 private:
  Pause open_;
  std::vector<Pause> ended_;
};

}  // namespace wavelens::record
