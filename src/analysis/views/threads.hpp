#pragma once

#include <vector>

#include "analysis/profile.hpp"
#include "analysis/views/limits.hpp"

namespace wavelens::analysis {

struct ThreadRow {
  model::TrackId track = 0;
  int64_t value = 0;
  int64_t events = 0;
  model::TimeRange times;      // when its events start
  model::FrameId hottest = 0;  // the function with the largest exclusive value; 0 without events
};

struct ThreadsView {
  std::vector<ThreadRow> rows;
  LeftOut left_out;
  int64_t total = 0;
  int64_t events = 0;
};

// A row for every selected thread, those without samples too. For GPU time, a row for every busy queue.
ThreadsView threads_view(const Selection& selection, const Metric& metric, const Limits& limits);

}  // namespace wavelens::analysis
