// Regions and ranges, projected onto the GPU work that was launched inside them.
#pragma once

#include <map>
#include <vector>

#include "analysis/selection.hpp"

namespace wavelens::analysis {

struct Projected {
  int64_t count = 0;      // of kernels, copies and memsets
  int64_t gpu_time = 0;   // their sum
  model::TimeRange time;  // from the start of the first to the end of the last
};

class Projection {
 public:
  // It takes in the whole run, since work may run long after the region that launched it.
  explicit Projection(const model::Run& run);

  // The work that its thread launched meanwhile, or that others did for a handoff that it made then.
  Projected of(const model::Span& region) const;

 private:
  struct Launched {
    int64_t launch_ts;
    int64_t ts;
    int64_t duration;
  };

  std::map<model::TrackId, std::vector<Launched>> by_thread_;  // in order of launch
};

}  // namespace wavelens::analysis
