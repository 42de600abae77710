#pragma once

#include <cstdint>

#include "base/ticks.hpp"

namespace wavelens::gpu {

// Places a vendor's timestamps on the clock of the CPU's events. It follows drift by taking its rate from
// recent readings of both clocks.
class DeviceClock {
 public:
  // One that goes at a steady rate from a known moment.
  static DeviceClock through(const TickReading& moment, double ticks_per_ns);

  // In order of time. There must be two before ticks_at is called.
  void add_reading(const TickReading& reading);
  uint64_t ticks_at(int64_t vendor_ns) const;

  // The same clock, set forward if need be so that `moment.ns` falls no earlier than `moment.ticks`.
  DeviceClock not_before(const TickReading& moment) const;

 private:
  TickReading older_;
  TickReading next_older_;
  TickReading latest_;
};

}  // namespace wavelens::gpu
