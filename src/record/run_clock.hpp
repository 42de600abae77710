#pragma once

#include <cstdint>
#include <vector>

#include "base/ticks.hpp"
#include "format/vocabulary.hpp"

namespace wavelens::record {

// Relates the ticks that stamp events to the time of day. That is the real time at the start plus the
// monotonic time since, so setting the system's clock during a run moves nothing.
class RunClock {
 public:
  explicit RunClock(TickSource source);

  TickSource source() const { return source_; }
  uint64_t ticks() const { return read_ticks(source_); }
  int64_t start_unix_ns() const { return first_.unix_ns; }
  int64_t start_monotonic_ns() const { return first_.unix_ns - unix_less_monotonic_ns_; }

  // The last sync and the present, which enclose the events that have not been written yet.
  std::vector<format::ClockSync> points() const { return {last_, read()}; }
  // Call it when all events so far have been written.
  void sync();

  // For times near the last calibration.
  int64_t monotonic_ns_at(uint64_t ticks) const;
  uint64_t ticks_at(int64_t monotonic_ns) const;

  // Measures the rate again, over the whole run so far.
  void calibrate();
  double ns_per_tick() const { return ns_per_tick_; }

 private:
  format::ClockSync read() const;

  TickSource source_;
  int64_t unix_less_monotonic_ns_;
  format::ClockSync first_;
  format::ClockSync last_;
  format::ClockSync calibrated_;
  double ns_per_tick_ = 1;
};

}  // namespace wavelens::record
