// How long a thread stays in one call.
#pragma once

#include "analysis/timeline/timeline.hpp"

namespace wavelens::analysis::timeline {

// How many functions, from the root, the two have in common. Lines do not count.
uint32_t shared_functions(const model::CallPaths& paths, model::StackId a, model::StackId b);

// What a page has drawn as one frame.
struct SeenFrame {
  Interval times;
  model::StackId stack = 0;
  uint32_t depth = 0;  // 0 is the root's
};

// From its first sample to its last, and on both ways while the thread's samples, in any state, have its
// functions down to that depth. Its times stay as they are if it has no such sample.
Interval frame_extent(const model::Run& run, const Timeline& timeline, const Lane& lane,
                      const SeenFrame& frame);

}  // namespace wavelens::analysis::timeline
