// Rows that each sum some nodes of a call tree.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analysis/call_tree.hpp"

namespace wavelens::analysis {

struct NodeGroup {
  model::FrameId frame = 0;     // the one that names it
  std::vector<uint32_t> nodes;  // in depth-first order
  NodeSums sums;
};

// `namer` gives the node whose frame names a node's group, or 0 to leave it out. Frames with the same `key`
// name the same group. The heaviest by inclusive value comes first.
std::vector<NodeGroup> group_nodes(const model::CallPaths& paths, const CallTree& tree,
                                   const std::function<uint32_t(uint32_t node)>& namer,
                                   const std::function<uint64_t(const model::Frame&)>& key);

// Of a tree by function. A caller's row has the function's own values on the paths that come from there.
std::vector<NodeGroup> functions_of(const model::CallPaths& paths, const CallTree& tree);
std::vector<NodeGroup> callers_of(const model::CallPaths& paths, const CallTree& tree,
                                  model::FunctionId function);
std::vector<NodeGroup> callees_of(const model::CallPaths& paths, const CallTree& tree,
                                  model::FunctionId function);

// Of a tree by line. Frames with no line are left out.
std::vector<NodeGroup> files_of(const model::CallPaths& paths, const CallTree& tree);
std::vector<NodeGroup> lines_of(const model::CallPaths& paths, const CallTree& tree, model::StringId file);
// For each function, its heaviest line; for GPU work, the one that launched most of it.
std::map<model::FunctionId, model::FrameId> hottest_lines(const model::CallPaths& paths,
                                                          const CallTree& tree);

}  // namespace wavelens::analysis
