#include "record/rate.hpp"

#include <fmt/core.h>

#include "base/log.hpp"

namespace wavelens::record {

RecordOptions at_allowed_rate(RecordOptions options, const PerfSupport& perf) {
  if (perf.mode == ring::PerfMode::kNone || options.rate_hz <= perf.highest_rate_hz) return options;
  tell(fmt::format("sampling at {} Hz, the most that the kernel allows", perf.highest_rate_hz),
       "Have an administrator raise kernel.perf_event_max_sample_rate.");
  options.rate_hz = perf.highest_rate_hz;
  return options;
}

// Slightly short, so that samples fall in step neither with the kernel's tick nor with the program's own
// timers.
uint32_t period_ns_at(double rate_hz) {
  return static_cast<uint32_t>(0.997 * kSecond / rate_hz);
}

}  // namespace wavelens::record
