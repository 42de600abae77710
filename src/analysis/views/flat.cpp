#include "analysis/views/flat.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace wavelens::analysis {
namespace {

// "operator[]" says little until one knows what it was inlined into.
void find_hosts(const model::CallPaths& paths, const CallTree& tree, std::vector<FlatRow>& rows) {
  std::vector<model::FrameId> host_of_node(tree.nodes.size());
  std::map<std::pair<uint32_t, model::FunctionId>, int64_t> by_key_and_host;
  std::vector<int64_t> most_by_key(rows.size());
  for (uint32_t id = 1; id < tree.nodes.size(); ++id) {
    const CallTree::Node& node = tree.nodes[id];
    const bool is_inlined = paths.frames[node.frame].kind == model::FrameKind::kInline;
    const model::FrameId host = host_of_node[id] = is_inlined ? host_of_node[node.parent] : node.frame;
    if (!is_inlined || node.exclusive == 0) continue;
    FlatRow& row = rows[node.key];
    const model::FunctionId function = paths.frames[host].function;
    row.has_other_hosts =
        row.has_other_hosts || (row.host != 0 && paths.frames[row.host].function != function);
    int64_t& held = by_key_and_host[{node.key, function}];
    model::add_to(held, node.exclusive);
    if (held <= most_by_key[node.key]) continue;
    most_by_key[node.key] = held;
    row.host = host;
  }
}

}  // namespace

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
  find_hosts(run.paths, tree, rows);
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
