#pragma once

#include <optional>
#include <string_view>

#include "analysis/selection.hpp"
#include "analysis/timeline/timeline.hpp"

namespace wavelens::analysis::timeline {

// A span, or samples that follow each other with no gap.
struct Match {
  LaneId lane = 0;
  Interval times;
  model::SpanId span = 0;
  uint32_t row = 0;
  model::StackId stack = 0;  // of the first sample
};

struct Search {
  // Part of a span's or function's name, with ASCII letters in either case. If it has a dot or a slash, it
  // may be part of a function's module.
  std::string_view text;
  int64_t ts = 0;
  int64_t lane = 0;
  bool is_backwards = false;
  // Only this function, as a frame or as GPU work. If it is 0, only spans whose whole name is the text.
  std::optional<model::FunctionId> exactly;
  Filter filter;  // its names do not apply
};

// The nearest that starts strictly after, or before, (ts, lane). It wraps round.
std::optional<Match> find_match(const model::Run& run, const Timeline& timeline, const Search& search);

}  // namespace wavelens::analysis::timeline
