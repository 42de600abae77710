#pragma once

#include <vector>

#include "analysis/call_tree.hpp"
#include "analysis/views/limits.hpp"

namespace wavelens::analysis {

struct LaunchPath {
  uint32_t node = 0;  // in KernelsView::tree, of the function that launched
  SpanStatistics statistics;
};

// All the kernels, copies or memsets of one name.
struct KernelRow {
  model::StringId category = 0;
  model::FrameId frame = 0;
  SpanStatistics statistics;
  std::vector<LaunchPath> launches;  // the heaviest first; never empty
};

struct KernelsView {
  std::vector<KernelRow> rows;
  LeftOut left_out;
  int64_t total = 0;
  int64_t events = 0;
  CallTree tree;

  // From the root.
  std::vector<model::FrameId> frames_of(const LaunchPath& path) const;
};

KernelsView kernels_view(const Selection& selection, const Limits& limits);

}  // namespace wavelens::analysis
