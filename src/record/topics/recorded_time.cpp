#include "record/topics/recorded_time.hpp"

#include <algorithm>
#include <cmath>

namespace wavelens::record {

int64_t RecordedTime::observe(uint64_t ticks, bool is_paused) {
  is_in_doubt_ = false;
  if (ticks < ticks_) return is_paused ? ns_ : ns_ - ns_between(ticks, ticks_);
  if (ticks_ != 0) ns_ += step_to(ticks, is_paused);
  ticks_ = ticks;
  is_paused_ = is_paused;
  return ns_;
}

int64_t RecordedTime::skip_to(uint64_t ticks) {
  ticks_ = std::max(ticks_, ticks);
  is_paused_ = true;
  return ns_;
}

bool RecordedTime::is_news(uint64_t sample_ticks) const {
  constexpr int64_t kLatenessNs = 50 * kMillisecond;
  if (!is_paused_ || !has_unscheduled_pauses()) return true;
  return sample_ticks > ticks_ && ns_between(ticks_, sample_ticks) > kLatenessNs;
}

int64_t RecordedTime::ns_between(uint64_t from, uint64_t to) const {
  constexpr uint64_t kMostTicks = uint64_t{1} << 58;
  return std::llround(static_cast<double>((to - from) % kMostTicks) * clock_.ns_per_tick());
}

int64_t RecordedTime::scheduled_ns_until(uint64_t ticks) const {
  const int64_t ns =
      std::max<int64_t>(clock_.monotonic_ns_at(ticks) - clock_.start_monotonic_ns() - windows_.delay_ns, 0);
  if (windows_.every_ns == 0) return ns;
  return ns / windows_.every_ns * windows_.duration_ns +
         std::min(ns % windows_.every_ns, windows_.duration_ns);
}

int64_t RecordedTime::step_to(uint64_t ticks, bool is_paused) {
  constexpr int64_t kLongStepNs = 10 * kMillisecond;
  const int64_t ns = ns_between(ticks_, ticks);
  const bool is_steady = is_paused == is_paused_;
  const bool is_periodic = windows_.every_ns != 0 && !has_unscheduled_pauses();
  if (is_steady && is_paused && (!is_periodic || ns < kLongStepNs)) return 0;
  if (ns < kLongStepNs) return ns;
  if (is_periodic || (has_schedule() && !has_unscheduled_pauses() && is_paused_))
    return scheduled_ns_until(ticks) - scheduled_ns_until(ticks_);
  is_in_doubt_ = !is_steady || has_unscheduled_pauses();
  return ns;
}

}  // namespace wavelens::record
