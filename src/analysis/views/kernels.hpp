#pragma once

#include <memory>
#include <vector>

#include "analysis/profile.hpp"
#include "analysis/sheets/path_table.hpp"
#include "analysis/views/limits.hpp"

namespace wavelens::analysis {

struct LaunchPath {
  PathId path = PathId::kNone;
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
  std::shared_ptr<PathTable> paths;

  // From the root.
  std::vector<model::FrameId> frames_of(const LaunchPath& launch) const { return paths->frames(launch.path); }
};

KernelsView kernels_view(const Selection& selection, const Limits& limits);

}  // namespace wavelens::analysis
