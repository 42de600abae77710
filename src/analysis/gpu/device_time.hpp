// How each device's time divides, from its first work to its last, and what kept it idle.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/gpu/intervals.hpp"
#include "analysis/selection.hpp"

namespace wavelens::analysis {

struct IdleStretch : Interval {
  model::StackId handoff = 0;  // the path of the one that the late thread was working for, if any
};

struct IdleCharge : model::Sample {
  model::StackId handoff = 0;
};

struct DeviceTime {
  std::string host;
  int32_t device = 0;
  std::string name;
  Interval extent;  // the part that is in the selected time

  // These five add up to the extent. Where work overlaps, it counts as the first of them.
  int64_t compute = 0;
  int64_t communication = 0;
  int64_t copy = 0;  // memsets too
  int64_t idle = 0;
  int64_t unrecorded = 0;  // no recorded work ran, but a process that uses the device was paused

  // With what other work hid.
  int64_t all_communication = 0;
  int64_t all_copy = 0;

  // An idle stretch is the fault of the thread that launched the work which ended it, until that call
  // returned. These are in order of time.
  std::map<model::TrackId, std::vector<IdleStretch>> idle_by_thread;
  int64_t idle_before_launch = 0;  // their sum
  int64_t idle_after_launch = 0;   // the work was on its way, or waited for another device
};

// All processes' work counts, so of the selection only its time applies: work and gaps are cut to that.
std::vector<DeviceTime> device_times(const Selection& selection);

// Divides idle time among the call paths that those threads were on then, running or waiting. The samples
// that it visits add up to no more than `idle_before_launch`. Returns the time of those that the filter
// hides.
int64_t charge_idle_time(const Selection& selection, const std::vector<DeviceTime>& devices,
                         const std::function<void(const IdleCharge&)>& visit);

}  // namespace wavelens::analysis
