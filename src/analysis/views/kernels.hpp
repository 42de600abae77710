#pragma once

#include <array>
#include <memory>
#include <vector>

#include "analysis/profile.hpp"
#include "analysis/sheets/path_table.hpp"
#include "analysis/views/limits.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {

struct LaunchPath {
  PathId path = PathId::kNone;
  SpanStatistics statistics;
  model::StackTotal heaviest;  // of the stacks that have this path
};

// How a kernel was launched: these values of its span, each -1 if it is not known.
constexpr std::string_view kShapeNames[] = {format::span_value::kGrid[0],   format::span_value::kGrid[1],
                                            format::span_value::kGrid[2],   format::span_value::kBlock[0],
                                            format::span_value::kBlock[1],  format::span_value::kBlock[2],
                                            format::span_value::kRegisters, format::span_value::kSharedBytes};
constexpr size_t kGridX = 0;
constexpr size_t kBlockX = 3;
constexpr size_t kRegisters = 6;
constexpr size_t kSharedBytes = 7;
using Shape = std::array<int64_t, std::size(kShapeNames)>;

// All the kernels, copies or memsets of one name.
struct KernelRow {
  model::StringId category = 0;
  model::FrameId frame = 0;
  SpanStatistics statistics;
  std::vector<LaunchPath> launches;  // the heaviest first; never empty

  int64_t shape_count = 0;
  Shape shape{};  // the one that took most time, if there is any
  int64_t shape_time = 0;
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
