#pragma once

#include <algorithm>

#include "model/call_paths.hpp"

namespace wavelens::model {

// The frames of the loops that a frame is in, outermost first.
inline std::vector<FrameId> loops_of(const CallPaths& paths, FrameId frame) {
  std::vector<FrameId> loops;
  while ((frame = paths.frames[frame].loop) != 0) loops.push_back(frame);
  std::ranges::reverse(loops);
  return loops;
}

}  // namespace wavelens::model
