#include "analysis/call_tree.hpp"

#include "base/pair_ids.hpp"
#include "model/loops.hpp"

namespace wavelens::analysis {
namespace {

using Node = CallTree::Node;

std::vector<uint8_t> stacks_on_paths(const model::CallPaths& paths, const Profile& profile,
                                     const PathShaper& shaper) {
  std::vector<uint8_t> is_needed(paths.nodes.size());
  for (const Weight& weight : profile.weights) is_needed[weight.stack] |= shaper.keeps(weight);
  for (size_t id = is_needed.size() - 1; id > 0; --id) is_needed[paths.nodes[id].parent] |= is_needed[id];
  return is_needed;
}

// Takes nodes in which a parent precedes its children, sums them up, and puts them in depth-first order.
void finish(CallTree& tree) {
  std::vector<Node>& nodes = tree.nodes;
  std::vector<uint32_t> sizes(nodes.size(), 1);
  for (size_t id = nodes.size() - 1; id > 0; --id) {
    model::add_to(nodes[id].inclusive, nodes[id].exclusive);
    model::add_to(nodes[nodes[id].parent].inclusive, nodes[id].inclusive);
    sizes[nodes[id].parent] += sizes[id];
  }

  model::add_to(nodes[0].inclusive, nodes[0].exclusive);  // of paths whose every frame was merged away

  // Each node's `end` starts just after the node, and moves on as its children take their places.
  std::vector<Node> ordered(nodes.size());
  std::vector<uint32_t> places(nodes.size());
  ordered[0] = nodes[0];
  ordered[0].end = 1;
  for (size_t id = 1; id < nodes.size(); ++id) {
    const uint32_t parent = places[nodes[id].parent];
    const uint32_t place = places[id] = ordered[parent].end;
    ordered[parent].end += sizes[id];
    ordered[place] = nodes[id];
    ordered[place].parent = parent;
    ordered[place].end = place + 1;
  }
  nodes = std::move(ordered);
  for (uint32_t& node : tree.node_of_weight) node = node == CallTree::kLeftOut ? node : places[node];
}

}  // namespace

FrameKeys keys_by_function(const model::CallPaths& paths) {
  FrameKeys keys{{}, paths.functions.size()};
  for (const model::Frame& frame : paths.frames) keys.of_frame.push_back(frame.function);
  return keys;
}

FrameKeys keys_by_line(const model::CallPaths& paths) {
  FrameKeys keys;
  PairIds lines;
  PairIds ids;
  for (size_t id = 0; id < paths.frames.size(); ++id) {
    const model::Frame& frame = paths.frames[id];
    const auto [key, is_new] =
        ids.intern(frame.function, lines.intern(frame.file, frame.line, id).first, keys.count);
    keys.count += is_new;
    keys.of_frame.push_back(key);
  }
  return keys;
}

void NodeSums::add(const CallTree& tree, uint32_t node) {
  model::add_to(exclusive, tree.nodes[node].exclusive);
  if (node < counted_until_) return;
  model::add_to(inclusive, tree.nodes[node].inclusive);
  counted_until_ = tree.nodes[node].end;
}

NodeSums sum_nodes(const CallTree& tree, std::span<const uint32_t> nodes) {
  NodeSums sums;
  for (const uint32_t node : nodes) sums.add(tree, node);
  return sums;
}

void choose_frame(const model::CallPaths& paths, model::FrameId& chosen, model::FrameId other) {
  if (chosen == 0 || paths.frames[chosen].kind == model::FrameKind::kInline) chosen = other;
}

CallTree make_call_tree(const model::CallPaths& paths, const Profile& profile, const FrameKeys& keys,
                        Recursion recursion, const Reshaping& reshaping) {
  CallTree tree{{Node{}}, {}, keys.count};
  PairIds ids;
  const auto child_of = [&](uint32_t parent, model::FrameId frame) {
    const uint32_t key = keys.of_frame[frame];
    const bool joins_parent = recursion == Recursion::kMerge && parent != 0 &&
                              tree.nodes[parent].key == key &&
                              paths.frames[frame].kind != model::FrameKind::kLoop;
    const uint32_t id = joins_parent ? parent : ids.intern(parent, key, tree.nodes.size()).first;
    if (id == tree.nodes.size()) tree.nodes.push_back({parent, 0, key});
    choose_frame(paths, tree.nodes[id].frame, frame);
    return id;
  };

  const auto inside_loops = [&](uint32_t node, model::FrameId frame) {
    if (!reshaping.shows_loops) return node;
    for (const model::FrameId loop : loops_of(paths, frame)) node = child_of(node, loop);
    return node;
  };

  const PathShaper shaper(paths, reshaping);
  const std::vector<uint8_t> is_needed = stacks_on_paths(paths, profile, shaper);
  std::vector<uint32_t> node_of_stack(paths.nodes.size());
  std::vector<uint32_t> innermost_node(paths.nodes.size());  // the same, or a loop below it
  std::vector<uint32_t> repeats(paths.nodes.size());
  for (size_t stack = 1; stack < paths.nodes.size(); ++stack) {
    if (is_needed[stack] == 0) continue;
    const model::StackId caller = paths.nodes[stack].parent;
    const model::FrameId frame = paths.nodes[stack].frame;
    if (!shaper.shows(caller, frame)) {
      node_of_stack[stack] = node_of_stack[caller];
      innermost_node[stack] = innermost_node[caller];
      repeats[stack] = repeats[caller];
      continue;
    }
    const bool recurs =
        recursion == Recursion::kMerge && tree.nodes[node_of_stack[caller]].key == keys.of_frame[frame];
    const uint32_t id = node_of_stack[stack] =
        child_of((recurs ? node_of_stack : innermost_node)[caller], frame);
    innermost_node[stack] = inside_loops(id, frame);
    repeats[stack] = id == node_of_stack[caller] ? repeats[caller] + 1 : 1;
    tree.nodes[id].recursion = std::max(tree.nodes[id].recursion, repeats[stack]);
  }
  for (const Weight& weight : profile.weights) {
    if (!shaper.keeps(weight)) {
      tree.node_of_weight.push_back(CallTree::kLeftOut);
      continue;
    }
    const uint32_t caller = innermost_node[weight.stack];
    const bool has_leaf = weight.leaf != 0 && shaper.shows(weight.stack, weight.leaf);
    const uint32_t id = has_leaf ? child_of(caller, weight.leaf) : caller;
    model::add_to(tree.nodes[id].exclusive, weight.value);
    tree.node_of_weight.push_back(id);
  }
  finish(tree);
  return tree;
}

}  // namespace wavelens::analysis
