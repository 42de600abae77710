// What matters most, for where there is no room for all.
#pragma once

#include <vector>

#include "analysis/timeline/timeline.hpp"

namespace wavelens::analysis::timeline {

// The longest first.
std::vector<model::SpanId> longest_spans(const Timeline& timeline, size_t most);

// All that lanes of stacks may show, from the one with the most time.
std::vector<model::StackId> heaviest_stacks(const model::Run& run);

}  // namespace wavelens::analysis::timeline
