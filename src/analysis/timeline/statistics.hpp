// Sums over many spans.
#pragma once

#include <vector>

#include "analysis/profile.hpp"
#include "analysis/timeline/timeline.hpp"

namespace wavelens::analysis::timeline {

// Bin i has the durations from edges[i] to before edges[i + 1].
struct Histogram {
  std::vector<int64_t> edges;
  std::vector<int64_t> counts;
};

// One for each of those places in Contents::kinds, from one pass over their lanes.
std::vector<Histogram> histograms(const model::Run& run, const Timeline& timeline,
                                  const std::vector<size_t>& kinds);

struct Totals {
  std::vector<std::pair<Metric, int64_t>> metrics;
  std::vector<SpanKind> spans;  // the heaviest first
};

// Reads events, unless all are selected. Names in the filter do not apply.
Totals totals(const Selection& selection, const Timeline& timeline);

}  // namespace wavelens::analysis::timeline
