#include "analysis/sheets/path_table.hpp"

#include <algorithm>

namespace wavelens::analysis {

PathId PathTable::of(model::StackId stack) {
  of_stack_.resize(paths_.nodes.size());
  std::vector<model::StackId> unknown;
  for (model::StackId id = stack; id != 0 && of_stack_[id] == PathId::kNone; id = paths_.nodes[id].parent)
    unknown.push_back(id);
  for (; !unknown.empty(); unknown.pop_back()) {
    const model::PathNode& step = paths_.nodes[unknown.back()];
    const PathId from = of_stack_[step.parent];
    const auto [id, is_new] =
        ids_.intern(static_cast<uint32_t>(from), paths_.frames[step.frame].function, nodes_.size());
    if (is_new) nodes_.push_back({from, step.frame});
    of_stack_[unknown.back()] = static_cast<PathId>(id);
  }
  return of_stack_[stack];
}

std::vector<model::FrameId> PathTable::frames(PathId path) const {
  std::vector<model::FrameId> result;
  for (; path != PathId::kNone; path = caller(path)) result.push_back(leaf(path));
  std::reverse(result.begin(), result.end());
  return result;
}

}  // namespace wavelens::analysis
