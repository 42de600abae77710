#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/call_tree.hpp"
#include "analysis/views/limits.hpp"

namespace wavelens::analysis {

struct TreeRow {
  static constexpr uint32_t kNoParent = UINT32_MAX;

  uint32_t parent = kNoParent;  // an index into the rows
  uint32_t depth = 0;
  model::FrameId frame = 0;
  uint32_t recursion = 1;
  int64_t exclusive = 0;
  int64_t inclusive = 0;
  uint32_t serial = 0;    // how many rows were chosen before it
  uint32_t children = 0;  // with those that were left out
};

struct TreeView {
  std::vector<TreeRow> rows;  // depth first, the heaviest child first
  LeftOut left_out;
  bool is_too_large = false;  // rows were left out although no limit asked for it
};

// Is told, as each row is chosen, of the nodes whose values it sums.
using RowObserver = std::function<void(std::span<const uint32_t> nodes)>;

// Children are callees.
TreeView top_down_view(const CallTree& tree, const Limits& limits, const RowObserver& observe = {});

// The roots are the functions with an exclusive value, and children are callers. A row stands for the chain
// of calls from it to its root. Exclusive is the value of the paths that end in that chain, and inclusive of
// those that contain it.
TreeView bottom_up_view(const model::CallPaths& paths, const CallTree& tree, const Limits& limits,
                        const RowObserver& observe = {});

enum class Direction { kTopDown, kBottomUp };

// The call tree's nodes that a row stands for, in depth-first order. `path` has the keys from the row's root
// down to it, and must not be empty in a bottom-up tree.
std::vector<uint32_t> nodes_of_row(const CallTree& tree, Direction direction, std::span<const uint32_t> path);

// The part of either tree that lies below a row, or all of it if the path is empty. That row's children
// come before any deeper rows, so that someone who opens it sees them all.
TreeView branch_view(const model::CallPaths& paths, const CallTree& tree, Direction direction,
                     std::span<const uint32_t> path, size_t most_rows, const RowObserver& observe);

// From the heaviest root, the heaviest callee for as long as that outweighs its caller's own work.
std::vector<TreeRow> hot_path(const CallTree& tree);

}  // namespace wavelens::analysis
