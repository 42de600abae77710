#include "analysis/views/flat.hpp"

#include <algorithm>
#include <tuple>

namespace wavelens::analysis {

FlatView flat_view(const model::Run& run, const CallTree& tree, Order order, const Limits& limits) {
  std::vector<FlatRow> rows(tree.key_count);
  std::vector<uint32_t> counted_until(tree.key_count);  // nodes before it lie below one with the same key
  for (uint32_t id = 1; id < tree.nodes.size(); ++id) {
    const CallTree::Node& node = tree.nodes[id];
    FlatRow& row = rows[node.key];
    choose_frame(run.paths, row.frame, node.frame);
    model::add_to(row.exclusive, node.exclusive);
    if (id < counted_until[node.key]) continue;
    model::add_to(row.inclusive, node.inclusive);
    counted_until[node.key] = node.end;
  }
  std::erase_if(rows, [](const FlatRow& row) { return row.frame == 0; });

  const auto rank = [&](const FlatRow& row) {
    return order == Order::kByExclusive ? row.exclusive : row.inclusive;
  };
  const auto weights = [&](const FlatRow& row) {
    return std::tuple(rank(row), row.inclusive, row.exclusive);
  };
  const auto names = [&](const FlatRow& row) {
    return std::tuple(run.function_of(row.frame), run.paths.frames[row.frame].line, row.frame);
  };
  std::sort(rows.begin(), rows.end(), [&](const FlatRow& a, const FlatRow& b) {
    return weights(a) != weights(b) ? weights(a) > weights(b) : names(a) < names(b);
  });
  const LeftOut left_out = apply_limits(rows, limits, tree.nodes[0].inclusive, rank,
                                        [](const FlatRow& row) { return row.exclusive; });
  return {std::move(rows), left_out};
}

}  // namespace wavelens::analysis
