// The cost of memory that a process gives back to the kernel, and then touches again.
#pragma once

#include "analysis/explain/rules/inquiry.hpp"

namespace wavelens::analysis::explain {

// Of the processes whose samples show the allocator giving memory back, and whose faults hold the run up.
struct Refaults {
  std::map<uint32_t, double> shares;  // by process: of its faults, those that its memory did not need once
  double path_time = 0;               // of that share
  // The rest are of the process that has most of that time.
  double count = 0;
  double resident_peak = 0;         // in bytes
  Tally::Spot freeing_spot;         // where most is given back
  bool is_off_main_thread = false;  // much of the giving back
};

Refaults find_refaults(const Inquiry& inquiry);

Change without_refaults(const Inquiry& inquiry, const Refaults& refaults, Change change);

}  // namespace wavelens::analysis::explain
