// The calls of each function, from its spans and from the counts of those that have none.
#pragma once

#include <vector>

#include "analysis/calls/durations.hpp"
#include "analysis/selection.hpp"

namespace wavelens::analysis {

struct FunctionCalls {
  model::StringId name = 0;
  model::FrameId frame = 0;  // 0 if its spans have no stack
  int64_t untimed = 0;
  Durations durations;
  // These two count only the selected time, but also of calls that began before it.
  int64_t total = 0;  // a call inside another of the same function adds nothing
  int64_t self = 0;   // outside the timed calls that it made

  int64_t calls() const { return model::saturating_sum(durations.count(), untimed); }
};

// A call is selected by when it starts. Memory grows with the functions and the depth, not with the calls.
std::vector<FunctionCalls> function_calls(const Selection& selection);

// The frame of the function that a call with this stack is of. What was inlined at its entry is passed over.
model::FrameId called_frame(const model::Run& run, model::StackId stack);

}  // namespace wavelens::analysis
