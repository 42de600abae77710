// Whether one number has risen by more than is allowed.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/selection.hpp"

namespace wavelens::analysis::diff {

struct GateSubject {
  std::string metric;  // empty for wall time; of a kernel, one of its counters
  std::string region;  // at most one of these two is given
  std::string kernel;

  // "wall time of the region 'solve'"
  std::string text() const;
};

struct GateReading {
  double value = 0;
  std::string unit;
};

// Throws Error if the run lacks the region, kernel or metric: a gate must not pass for want of data.
GateReading read_gate(const Selection& selection, const GateSubject& subject);

struct Gate {
  GateSubject subject;
  double limit_percent = 0;
  std::string unit;
  std::array<std::vector<double>, 2> readings;  // by Side

  // A busy machine only ever adds to a run, so each side is judged by the mean of its lower half.
  double typical(size_t side) const;
  // Infinite for a rise from 0.
  double percent() const;
  bool is_tripped() const { return percent() > limit_percent; }
  // Whether leaving out one run could change the outcome.
  bool is_close() const;
};

}  // namespace wavelens::analysis::diff
