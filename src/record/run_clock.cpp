#include "record/run_clock.hpp"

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
  const format::ClockSync now = read();
  ns_per_tick_ =
      static_cast<double>(now.unix_ns - first_.unix_ns) / static_cast<double>(now.ticks - first_.ticks);
}

format::ClockSync RunClock::read() const {
  const TickReading reading = read_beside_ticks([&] { return read_ticks(source_); }, monotonic_ns);
  return {source_ == TickSource::kProcessor ? "tsc" : "monotonic", reading.ticks,
          reading.ns + unix_less_monotonic_ns_};
}

}  // namespace wavelens::record
