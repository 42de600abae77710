// The experiments of `wavelens causal`, as its spans tell them.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "analysis/selection.hpp"

namespace wavelens::analysis {

struct Experiment {
  // How a progress point, or the whole run, fared.
  struct Outcome {
    int64_t count = 0;
    int64_t time_ns = 0;
  };

  int64_t ts = 0;
  model::StringId name = 0;
  model::FrameId place = 0;  // 0 for a baseline
  int64_t speedup = 0;
  int64_t series = 0;
  int64_t cpu_ns = 0;
  int64_t place_cpu_ns = 0;
  int64_t unplaced_cpu_ns = 0;
  int64_t preempted_ns = 0;
  int64_t cycles = 0;
  bool is_disturbed = false;
  std::map<std::string_view, Outcome> outcomes;  // by kind and name, as in "latency:request"
};

// In order of time. Every outcome has a count and a time above 0. An experiment in which threads waited for a
// CPU far more than in the others of its command was disturbed, and is given no outcomes. So is one that
// did not last from pause to pause, where most did.
std::vector<Experiment> experiments_of(const Selection& selection);

}  // namespace wavelens::analysis
