// What the experiments say that speeding up each place would gain.
#pragma once

#include <optional>

#include "analysis/causal/experiments.hpp"

namespace wavelens::analysis {

struct Estimate {
  double value = 0;
  std::optional<double> error;  // half of a 95% confidence interval
};

struct Gain {
  Estimate percent;  // of the time for a unit of progress, a request or a run
  int64_t experiments = 0;
};

// For one place and one progress point.
struct Prediction {
  std::string_view kind;
  std::string_view point;  // empty from end to end
  int64_t rank = 0;        // among those of its point, from 1
  model::StringId name = 0;
  model::FrameId place = 0;
  double cpu_percent = 0;
  int64_t experiments = 0;
  Estimate impact;                // the slope of a line through the gains and the origin
  std::map<int64_t, Gain> gains;  // by speed-up
};

// By point, and then by rank. An experiment counts only if the same command also measured a baseline.
std::vector<Prediction> predict(const model::Run& run, const std::vector<Experiment>& experiments);

}  // namespace wavelens::analysis
