#include "record/run_clock.hpp"

#include <algorithm>

namespace wavelens::record {

RunClock::RunClock(TickSource source)
    : source_(source),
      unix_less_monotonic_ns_(clock_ns(CLOCK_REALTIME) - monotonic_ns()),
      first_(read()),
      last_(first_) {
  constexpr int64_t kEnoughToMeasure = 50 * kMicrosecond;
  while (read().unix_ns - first_.unix_ns < kEnoughToMeasure) continue;
  calibrate();
}

void RunClock::sync() {
  last_ = read();
}

void RunClock::calibrate() {
  const format::ClockSync& now = calibrated_ = read();
  ns_per_tick_ =
      static_cast<double>(now.unix_ns - first_.unix_ns) / static_cast<double>(now.ticks - first_.ticks);
}

int64_t RunClock::monotonic_ns_at(uint64_t ticks) const {
  const auto ticks_since = static_cast<double>(static_cast<int64_t>(ticks - calibrated_.ticks));
  return calibrated_.unix_ns - unix_less_monotonic_ns_ +
         static_cast<int64_t>(std::clamp(ticks_since * ns_per_tick_, -1e18, 1e18));
}

uint64_t RunClock::ticks_at(int64_t monotonic_ns) const {
  const auto ns_since = static_cast<double>(monotonic_ns + unix_less_monotonic_ns_ - calibrated_.unix_ns);
  return calibrated_.ticks + static_cast<int64_t>(ns_since / ns_per_tick_);
}

format::ClockSync RunClock::read() const {
  const TickReading reading = read_beside_ticks([&] { return read_ticks(source_); }, monotonic_ns);
  return {source_ == TickSource::kProcessor ? "tsc" : "monotonic", reading.ticks,
          reading.ns + unix_less_monotonic_ns_};
}

}  // namespace wavelens::record
