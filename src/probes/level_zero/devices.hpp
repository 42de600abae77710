#pragma once

#include "probes/gpu/bounded_clock.hpp"
#include "probes/gpu/intel_occupancy.hpp"
#include "probes/level_zero/probe.hpp"

namespace wavelens::level_zero {

// A device's timer. Its stamps have only so many valid bits, and 32 of them last a few minutes.
class Timer {
 public:
  Timer() = default;
  Timer(ze_device_handle_t device, const ze_device_properties_t& properties);

  // Reads it beside the CPU's clock. False if the driver cannot.
  bool read();

  // These go by the latest reading, which must be less than half a turn of the timer from the stamp.
  int64_t ns_at(uint64_t stamp) const;
  int64_t ns_between(uint64_t start, uint64_t end) const;
  const gpu::DeviceClock& clock() const { return clock_; }

 private:
  void advance_to(uint64_t stamp, uint64_t ticks, double ticks_per_ns);
  int64_t cycles_after(uint64_t stamp, uint64_t origin) const;

  ze_device_handle_t device_ = nullptr;
  double ns_per_cycle_ = 1;
  uint64_t mask_ = 0;
  uint64_t last_stamp_ = 0;
  uint64_t last_ticks_ = 0;
  int64_t cycles_ = int64_t{1} << 36;  // at last_stamp_, counted on through every turn; never near 0
  gpu::BoundedClock bounds_;
  gpu::DeviceClock clock_;
};

struct Device {
  gpu::DeviceKey key;
  gpu::IntelCore core;      // empty for any other vendor's
  uint64_t compute_groups;  // a bit for each group of queues that can run kernels
  Timer timer;
  uint64_t read_in;  // the collection in which the timer was last read
  bool has_time;
};

void start_clocks();

// Describes the device to the recorder when it is first seen. Null if there is no memory.
Device* device_of(ze_device_handle_t handle);

}  // namespace wavelens::level_zero
