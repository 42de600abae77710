#pragma once

#include <optional>
#include <string_view>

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
  std::string_view text;  // part of a span's or function's name, with ASCII letters in either case
  int64_t ts = 0;
  int64_t lane = 0;
  bool is_backwards = false;
};

// The nearest that starts strictly after, or before, (ts, lane). It wraps round.
std::optional<Match> find_match(const model::Run& run, const Timeline& timeline, const Search& search);

}  // namespace wavelens::analysis::timeline
