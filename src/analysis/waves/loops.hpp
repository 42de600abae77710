#pragma once

#include "analysis/waves/wave_trace.hpp"

namespace wavelens::analysis::waves {

// A loop as one wave ran it. It is found from the steps alone, so the layout of the code does not matter.
struct Loop {
  struct Iteration {
    size_t first = 0;
    size_t end = 0;  // one past its last step
  };

  uint32_t header = 0;                // the line at which each iteration starts
  std::vector<Iteration> iterations;  // of all the times that it was entered
  int64_t cycles = 0;                 // their latency and idle time
};

// From the one with the most cycles.
std::vector<Loop> loops_in(const std::vector<Step>& steps);

}  // namespace wavelens::analysis::waves
