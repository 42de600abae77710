#pragma once

#include <cmath>
#include <cstdint>

#include "record/process_batch.hpp"

namespace wavelens::record {

// A clock for one process's events that stands still in its pauses. Over a short step the events themselves
// know best whether there was one, and over a long step the recorder does.
class RecordedTime {
 public:
  explicit RecordedTime(const ProcessBatch& process) : clock_(process.run.clock), pauses_(process.pauses) {}

  // The time in ns at a moment. One that is earlier than the last changes nothing.
  int64_t observe(uint64_t ticks, bool is_paused) {
    constexpr int64_t kLongStepNs = 10 * kMillisecond;
    const int64_t step_ns = to_ns(static_cast<int64_t>(ticks - ticks_));
    if (ticks < ticks_) return is_paused ? ns_ : ns_ + step_ns;
    const int64_t measured_ticks = pauses_.measured_ticks_until(ticks);
    if (ticks_ != 0 && step_ns >= kLongStepNs)
      ns_ += std::max<int64_t>(to_ns(measured_ticks - measured_ticks_), 0);
    if (step_ns < kLongStepNs && !(is_paused && is_paused_)) ns_ += step_ns;
    ticks_ = ticks;
    measured_ticks_ = is_paused ? measured_ticks_at_pause(ticks) : measured_ticks;
    is_paused_ = is_paused;
    return ns_;
  }

 private:
  // The recorder sees a program's own pause a little after an event has told of it.
  int64_t measured_ticks_at_pause(uint64_t ticks) const {
    constexpr double kLongestLagNs = 50 * kMillisecond;
    const auto is_logged = [&](uint64_t at) {
      return pauses_.measured_ticks_until(at + 1) == pauses_.measured_ticks_until(at);
    };
    const uint64_t later = ticks + static_cast<uint64_t>(kLongestLagNs / clock_.ns_per_tick());
    return pauses_.measured_ticks_until(!is_logged(ticks) && is_logged(later) ? later : ticks);
  }

  int64_t to_ns(int64_t ticks) const {
    constexpr double kMostCredible = 1e17;
    return std::llround(
        std::clamp(static_cast<double>(ticks) * clock_.ns_per_tick(), -kMostCredible, kMostCredible));
  }

  const RunClock& clock_;
  const PauseLog& pauses_;
  uint64_t ticks_ = 0;
  int64_t measured_ticks_ = 0;
  int64_t ns_ = 0;
  bool is_paused_ = false;
};

}  // namespace wavelens::record
