#pragma once

#include <vector>

#include "analysis/call_tree.hpp"
#include "analysis/views/limits.hpp"

namespace wavelens::analysis {

enum class Order { kByExclusive, kByInclusive, kByCalls };  // the last is only for the calls view

struct FlatRow {
  model::FrameId frame = 0;
  int64_t exclusive = 0;
  int64_t inclusive = 0;  // a path counts once, however often it passes through
  // The function that holds most of its exclusive value as inlined code, and whether any other holds some.
  model::FrameId host = 0;
  bool has_other_hosts = false;
};

struct FlatView {
  std::vector<FlatRow> rows;
  LeftOut left_out;
};

// One row for each key of the tree: for each function, or each line.
FlatView flat_view(const model::Run& run, const CallTree& tree, Order order, const Limits& limits);

}  // namespace wavelens::analysis
