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
  std::array<std::vector<int64_t>, 2> starts;   // of each reading's run, in Unix nanoseconds; 0 if not known
};

struct GateOutcome {
  std::array<double, 2> typical{};  // by Side
  double percent = 0;               // infinite for a rise from 0
  bool is_tripped = false;
  bool is_close = false;  // chance could well have decided it
  size_t pairs = 0;       // 0 if the runs were not paired
};

// Neighbours in time share the machine's changes of speed, so many runs that took turns are judged by their
// median pair. Otherwise each side is by the mean of its lower half, as a busy machine only adds to a run.
GateOutcome outcome_of(const Gate& gate);

struct JudgedGate {
  Gate gate;
  GateOutcome outcome;
};

}  // namespace wavelens::analysis::diff
