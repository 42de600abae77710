#pragma once

#include <cstddef>

#include "probes/gpu/device_clock.hpp"

namespace wavelens::gpu {

// Aligns a device's clock that cannot be read beside the CPU's, from what is known of its stamps: that one
// was made during a certain call, say, or before a wait returned.
//
// The estimate is the earliest straight line that the recent bounds allow, so nothing comes before its cause.
// Its rate changes only as far as they force it to, so that loose bounds do no harm.
class BoundedClock {
 public:
  // The device's clock showed `ns` at `ticks` or later. Bounds may come in any order.
  void add_not_before(const TickReading& bound, double ticks_per_ns);
  void add_not_after(const TickReading& bound, double ticks_per_ns);

  // `ticks_per_ns` is the rate of a clock with no drift. There must have been a call of add_not_before.
  DeviceClock estimate(double ticks_per_ns);

 private:
  // The tightest bound of each of the latest periods that had any.
  struct Bounds {
    static constexpr size_t kPeriods = 16;

    void add(const TickReading& bound, double rate, double sign);
    void drop_oldest();
    const TickReading* begin() const { return kept; }
    const TickReading* end() const { return kept + size; }

    TickReading kept[kPeriods];  // oldest first
    size_t size = 0;
  };
  struct Rates {
    double slowest;
    double fastest;
  };

  Rates possible_rates(double ticks_per_ns) const;
  bool drop_oldest();

  Bounds lower_;
  Bounds upper_;
  double drift_ = 1;
};

}  // namespace wavelens::gpu
