#include "analysis/views/trees.hpp"

#include "server/questions/costs.hpp"
#include "server/questions/questions.hpp"

namespace wavelens::server {
namespace {

using analysis::Direction;

Direction direction_of(const Question& question) {
  return question.text("view") == "bottom-up" ? Direction::kBottomUp : Direction::kTopDown;
}

std::vector<uint32_t> nodes_of_function(const analysis::CallTree& tree, model::FunctionId function) {
  return nodes_of_row(tree, Direction::kBottomUp, {&function, 1});
}

}  // namespace

void write_tree(const Snapshot& snapshot, const Question& question, Json& json) {
  constexpr int64_t kMostAsked = 200'000;
  const size_t most_rows =
      question.text("rows").empty() ? kMostTreeRows : question.number("rows", 1, kMostAsked);
  const Direction direction = direction_of(question);
  CostWriter costs(snapshot, question, CostWriter::Keys::kFunctions, json);
  std::vector<std::vector<analysis::NodeSums>> sums;
  const analysis::TreeView view = branch_view(
      snapshot.run.paths, costs.tree(), direction, find_functions(snapshot.run, question.numbers("path")),
      most_rows, [&](std::span<const uint32_t> nodes) { sums.push_back(costs.sums_of(nodes)); });
  json.list("rows", view.rows, [&](const analysis::TreeRow& row) {
    json.tuple(static_cast<int32_t>(row.parent), costs.place_of(row.frame), row.recursion, row.children,
               direction == Direction::kTopDown ? row.inclusive : row.exclusive,
               [&] { costs.write_values(sums[row.serial]); });
  });
  json.field("weight", costs.tree().nodes[0].inclusive);
  json.field("left_out", view.left_out.rows);
  costs.finish();
}

void write_flat(const Snapshot& snapshot, const Question& question, Json& json) {
  CostWriter costs(snapshot, question, CostWriter::Keys::kFunctions, json);
  std::vector<analysis::NodeGroup> groups = functions_of(snapshot.run.paths, costs.tree());
  const size_t kept = std::min(groups.size(), kMostListRows);
  json.field("left_out", groups.size() - kept);
  groups.resize(kept);
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.sums.exclusive > b.sums.exclusive; });
  costs.write_groups("rows", groups);
  costs.finish();
}

void write_neighbours(const Snapshot& snapshot, const Question& question, Json& json) {
  const model::CallPaths& paths = snapshot.run.paths;
  const model::FunctionId function = find_function(snapshot.run, question.number("fn"));
  CostWriter costs(snapshot, question, CostWriter::Keys::kFunctions, json);
  analysis::NodeGroup self{0, nodes_of_function(costs.tree(), function)};
  for (const uint32_t node : self.nodes)
    analysis::choose_frame(paths, self.frame, costs.tree().nodes[node].frame);
  costs.write_groups("self", {&self, self.nodes.empty() ? 0U : 1U});
  costs.write_groups("callers", callers_of(paths, costs.tree(), function));
  costs.write_groups("callees", callees_of(paths, costs.tree(), function));
  costs.finish();
}

void write_spread(const Snapshot& snapshot, const Question& question, Json& json) {
  CostWriter costs(snapshot, question, CostWriter::Keys::kFunctions, json);
  const std::vector<model::FunctionId> path = find_functions(snapshot.run, question.numbers("path"));
  const std::vector<uint32_t> nodes =
      path.empty() ? nodes_of_function(costs.tree(), find_function(snapshot.run, question.number("fn")))
                   : nodes_of_row(costs.tree(), direction_of(question), path);
  json.list("rows", costs.spread_of(nodes),
            [&](const auto& track) { json.tuple(track.first, [&] { costs.write_values(track.second); }); });
  costs.finish();
}

void write_names(const Snapshot& snapshot, const Question& question, Json& json) {
  json.list("names", find_functions(snapshot.run, question.numbers("keys")), [&](model::FunctionId id) {
    json.value(snapshot.run.strings[snapshot.run.paths.functions[id].name]);
  });
}

}  // namespace wavelens::server
