// Time in MPI that no other rank can be charged with.
#pragma once

#include <optional>
#include <vector>

#include "analysis/selection.hpp"

namespace wavelens::analysis {

// One that had not returned when its rank was last heard of. It lasted at least as long as its span.
struct OpenCall {
  model::Span span;
  std::optional<int64_t> communicator;
  std::optional<int64_t> peer;
  std::optional<int64_t> tag;
};

struct Unmatched {
  std::vector<OpenCall> open_calls;
  int64_t polling_ns = 0;
};

Unmatched find_unmatched(const Selection& selection);

}  // namespace wavelens::analysis
