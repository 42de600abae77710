// How many calls of functions a run has, without telling the functions apart.
#pragma once

#include "analysis/selection.hpp"

namespace wavelens::analysis {

struct CallCounts {
  int64_t timed = 0;  // those that have a span
  int64_t untimed = 0;

  int64_t all() const { return model::saturating_sum(timed, untimed); }
};

// Or had functions traced that were never called.
bool has_function_calls(const model::Run& run);

// Reads no events for a whole run.
CallCounts count_calls(const Selection& selection);

}  // namespace wavelens::analysis
