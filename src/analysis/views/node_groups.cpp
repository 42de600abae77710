#include "analysis/views/node_groups.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace wavelens::analysis {
namespace {

uint64_t function_key(const model::Frame& frame) {
  return frame.function;
}

}  // namespace

std::vector<NodeGroup> group_nodes(const model::CallPaths& paths, const CallTree& tree,
                                   const std::function<uint32_t(uint32_t node)>& namer,
                                   const std::function<uint64_t(const model::Frame&)>& key) {
  std::vector<NodeGroup> groups;
  std::unordered_map<uint64_t, size_t> places;
  for (uint32_t id = 1; id < tree.nodes.size(); ++id) {
    const model::FrameId frame = tree.nodes[namer(id)].frame;
    if (frame == 0) continue;
    const auto [place, is_new] = places.try_emplace(key(paths.frames[frame]), groups.size());
    NodeGroup& group = is_new ? groups.emplace_back() : groups[place->second];
    choose_frame(paths, group.frame, frame);
    group.nodes.push_back(id);
    group.sums.add(tree, id);
  }
  std::stable_sort(groups.begin(), groups.end(), [](const NodeGroup& a, const NodeGroup& b) {
    return a.sums.inclusive > b.sums.inclusive;
  });
  return groups;
}

std::vector<NodeGroup> functions_of(const model::CallPaths& paths, const CallTree& tree) {
  return group_nodes(
      paths, tree, [](uint32_t id) { return id; }, function_key);
}

std::vector<NodeGroup> callers_of(const model::CallPaths& paths, const CallTree& tree,
                                  model::FunctionId function) {
  const auto caller = [&](uint32_t id) { return tree.nodes[id].key == function ? tree.nodes[id].parent : 0; };
  return group_nodes(paths, tree, caller, function_key);
}

std::vector<NodeGroup> callees_of(const model::CallPaths& paths, const CallTree& tree,
                                  model::FunctionId function) {
  const auto callee = [&](uint32_t id) { return tree.nodes[tree.nodes[id].parent].key == function ? id : 0; };
  return group_nodes(paths, tree, callee, function_key);
}

std::vector<NodeGroup> files_of(const model::CallPaths& paths, const CallTree& tree) {
  const auto with_line = [&](uint32_t id) { return paths.frames[tree.nodes[id].frame].line != 0 ? id : 0; };
  return group_nodes(paths, tree, with_line, [](const model::Frame& frame) { return frame.file; });
}

std::vector<NodeGroup> lines_of(const model::CallPaths& paths, const CallTree& tree, model::StringId file) {
  const auto in_file = [&](uint32_t id) {
    const model::Frame& frame = paths.frames[tree.nodes[id].frame];
    return frame.file == file && frame.line != 0 ? id : 0;
  };
  return group_nodes(paths, tree, in_file, [](const model::Frame& frame) { return frame.line; });
}

std::map<model::FunctionId, model::FrameId> hottest_lines(const model::CallPaths& paths,
                                                          const CallTree& tree) {
  std::vector<NodeSums> sums(tree.key_count);
  std::vector<model::FrameId> nearest_lines(tree.nodes.size());
  std::vector<int64_t> most(paths.functions.size(), INT64_MIN);
  std::map<model::FunctionId, model::FrameId> hottest;
  for (uint32_t id = 1; id < tree.nodes.size(); ++id) {
    const CallTree::Node& node = tree.nodes[id];
    const model::Frame& frame = paths.frames[node.frame];
    const model::FrameId line = nearest_lines[id] = frame.line != 0 ? node.frame : nearest_lines[node.parent];
    if (frame.line == 0 && (frame.kind != model::FrameKind::kGpu || line == 0)) continue;
    sums[node.key].add(tree, id);
    const int64_t value = frame.line != 0 ? sums[node.key].inclusive : node.inclusive;
    if (value <= most[frame.function]) continue;
    most[frame.function] = value;
    hottest[frame.function] = line;
  }
  return hottest;
}

}  // namespace wavelens::analysis
