// The one call tree of a run.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/string_pool.hpp"
#include "format/vocabulary.hpp"

namespace wavelens::model {

using format::FrameKind;
using wavelens::StringId;

using FunctionId = uint32_t;
using FrameId = uint32_t;  // 0 is no frame
using StackId = uint32_t;  // the leaf's node; 0 is no stack

// The path of samples that came without one: a single label. It keeps their value in every view and join.
constexpr StackId kMissingStack = 1;
constexpr std::string_view kMissingStackLabel = "[no stack]";

// A function is the same wherever its module inlines it.
struct Function {
  StringId name = 0;
  StringId module = 0;  // the file's name, without its directory
};

struct Frame {
  FunctionId function = 0;
  StringId file = 0;
  uint32_t line = 0;  // 0 if unknown
  FrameKind kind = FrameKind::kLabel;
  // The innermost of its function's loops that it is in, or for a loop the one round it. Paths do not have
  // these frames as nodes: a view that shows loops puts them after the frame.
  FrameId loop = 0;
};

struct PathNode {
  StackId parent = 0;
  FrameId frame = 0;
  uint32_t length = 0;  // of the path, in frames
};

// The first row of each table stands for "none". A parent precedes its children, so one pass forwards or
// backwards does the work of a recursion.
struct CallPaths {
  std::vector<Function> functions{Function{}};
  std::vector<Frame> frames{Frame{}};
  std::vector<PathNode> nodes{PathNode{}};
};

}  // namespace wavelens::model
