#pragma once

#include <cstdint>

#include "record/process_batch.hpp"

namespace wavelens::record {

// A clock for one process that stands still in its pauses. It knows the windows that the options schedule.
// Of other pauses it knows only what it is told about single moments.
class RecordedTime {
 public:
  explicit RecordedTime(const RunContext& run) : clock_(run.clock), windows_(run.options.windows) {}

  // The time in ns at a moment. One that is earlier than the last changes nothing.
  int64_t observe(uint64_t ticks, bool is_paused);
  // The same, where nothing has been recorded since the last.
  int64_t skip_to(uint64_t ticks);
  // Whether a sample shows that a pause which was seen has ended. Its edge may reach the samples a little
  // late.
  bool is_news(uint64_t sample_ticks) const;
  void note_own_pause() { has_own_pauses_ = true; }

  bool is_paused() const { return is_paused_; }
  bool expects_pauses() const { return has_schedule() || has_unscheduled_pauses(); }
  // Whether the last step was long, and may have counted a part of a pause.
  bool is_in_doubt() const { return is_in_doubt_; }

 private:
  bool has_schedule() const { return windows_.delay_ns != 0 || windows_.every_ns != 0; }
  bool has_unscheduled_pauses() const {
    return has_own_pauses_ || windows_.starts_paused || !windows_.region.empty();
  }
  int64_t ns_between(uint64_t from, uint64_t to) const;
  int64_t scheduled_ns_until(uint64_t ticks) const;
  int64_t step_to(uint64_t ticks, bool is_paused);

  const RunClock& clock_;
  const WindowOptions& windows_;
  uint64_t ticks_ = 0;
  int64_t ns_ = 0;
  bool is_paused_ = false;
  bool has_own_pauses_ = false;
  bool is_in_doubt_ = false;
};

}  // namespace wavelens::record
