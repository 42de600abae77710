#include "probes/gpu/device_clock.hpp"

#include <initializer_list>

namespace wavelens::gpu {

// The rate is measured over at least this long once there has been time for it, since a short stretch
// magnifies the error of each reading.
constexpr int64_t kShortestBaseline = 500 * kMillisecond;

DeviceClock DeviceClock::through(const TickReading& moment, double ticks_per_ns) {
  constexpr int64_t kBaseline = 1000 * kSecond;  // rounding to whole ticks then leaves the rate as it is
  DeviceClock clock;
  clock.latest_ = moment;
  clock.older_ = clock.next_older_ = {moment.ticks - static_cast<uint64_t>(kBaseline * ticks_per_ns),
                                      moment.ns - kBaseline};
  return clock;
}

DeviceClock DeviceClock::not_before(const TickReading& moment) const {
  const auto lead = static_cast<int64_t>(moment.ticks - ticks_at(moment.ns));
  DeviceClock later = *this;
  if (lead <= 0) return later;
  for (TickReading* reading : {&later.older_, &later.next_older_, &later.latest_}) reading->ticks += lead;
  return later;
}

void DeviceClock::add_reading(const TickReading& reading) {
  if (older_.ticks == 0) older_ = next_older_ = reading;
  if (reading.ns - next_older_.ns >= kShortestBaseline) {
    older_ = next_older_;
    next_older_ = reading;
  }
  latest_ = reading;
}

uint64_t DeviceClock::ticks_at(int64_t vendor_ns) const {
  if (latest_.ns <= older_.ns) return latest_.ticks;
  const double ticks_per_ns =
      static_cast<double>(latest_.ticks - older_.ticks) / static_cast<double>(latest_.ns - older_.ns);
  return latest_.ticks + static_cast<int64_t>(static_cast<double>(vendor_ns - latest_.ns) * ticks_per_ns);
}

}  // namespace wavelens::gpu
