// What became of the functions that were chosen for tracing.
#pragma once

#include <vector>

#include "analysis/selection.hpp"

namespace wavelens::analysis {

constexpr int64_t kNotTraced = -1;

// The selected calls of each of Run::traced_functions, timed or not. One that was skipped has kNotTraced,
// unless another process did trace calls of it.
std::vector<int64_t> calls_of_traced(const Selection& selection);

}  // namespace wavelens::analysis
