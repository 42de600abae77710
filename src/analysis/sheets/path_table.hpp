#pragma once

#include <cstdint>
#include <vector>

#include "base/pair_ids.hpp"
#include "model/run.hpp"

namespace wavelens::analysis {

enum class PathId : uint32_t { kNone = 0 };

// Gives the same id to stacks that pass through the same functions, whatever their lines.
class PathTable {
 public:
  explicit PathTable(const model::CallPaths& paths) : paths_(paths) {}

  PathId of(model::StackId stack);

  PathId caller(PathId path) const { return node(path).caller; }
  model::FrameId leaf(PathId path) const { return node(path).frame; }
  // From the root.
  std::vector<model::FrameId> frames(PathId path) const;

 private:
  struct Node {
    PathId caller = PathId::kNone;
    model::FrameId frame = 0;
  };

  const Node& node(PathId path) const { return nodes_[static_cast<size_t>(path)]; }

  const model::CallPaths& paths_;
  std::vector<PathId> of_stack_;
  std::vector<Node> nodes_{Node{}};
  PairIds ids_;
};

}  // namespace wavelens::analysis
