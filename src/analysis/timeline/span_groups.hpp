// Which spans of a track share a lane.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "format/gpu_names.hpp"
#include "format/metrics.hpp"
#include "format/parallel_names.hpp"
#include "format/vocabulary.hpp"
#include "format/waves.hpp"

namespace wavelens::analysis::timeline {

struct SpanGroup {
  std::string_view name;
  size_t rank = 0;  // lanes are drawn in this order
};

constexpr std::string_view kGpuWorkGroup = "GPU work";

// Empty for spans that are not drawn.
inline std::optional<SpanGroup> group_of(std::string_view category) {
  namespace known = format::category;
  if (category == known::kHandoff) return std::nullopt;
  constexpr std::pair<std::string_view, std::string_view> kGroups[] = {
      {known::kPause, "pauses"},
      {known::kRegion, "regions"},
      {known::kMark, "regions"},
      {known::kRange, "ranges"},
      {known::kFunction, "calls"},
      {known::kOpenMp, "OpenMP"},
      {known::kMpi, "MPI"},
      {known::kMessage, "messages"},
      {known::kCollective, "collectives"},
      {known::kGpuApi, "GPU calls"},
      {known::kKernel, kGpuWorkGroup},
      {known::kCopy, kGpuWorkGroup},
      {known::kMemset, kGpuWorkGroup},
      {known::kGpuAlloc, "allocations"},
      {known::kGpuFree, "allocations"},
      {known::kIo, "I/O"},
      {known::kLock, "locks"},
      {known::kCodeObject, "code objects"},
      {format::waves::kWave, "waves"},
      {format::waves::kInstruction, "instructions"},
      {format::waves::kState, "wave states"}};
  std::string_view name = category;
  for (const auto& [member, group] : kGroups) {
    if (member == category) name = group;
  }
  size_t rank = 0;
  while (rank < std::size(kGroups) && kGroups[rank].second != name) ++rank;
  return SpanGroup{name, rank};
}

}  // namespace wavelens::analysis::timeline
