#include "server/questions/costs.hpp"

#include <algorithm>

namespace wavelens::server {
namespace {

using analysis::NodeSums;

const analysis::CostTrees& trees_of(RecentCosts::Entry& entry, CostWriter::Keys keys) {
  const model::CallPaths& paths = entry.selection.run().paths;
  const bool is_by_line = keys == CostWriter::Keys::kLines;
  std::optional<analysis::CostTrees>& trees = is_by_line ? entry.by_line : entry.by_function;
  if (!trees) {
    trees.emplace(paths, entry.costs,
                  is_by_line ? analysis::keys_by_line(paths) : analysis::keys_by_function(paths),
                  entry.reshaping);
  }
  return *trees;
}

std::optional<double> formula_of(const analysis::Costs& costs, const std::vector<NodeSums>& sums,
                                 int64_t NodeSums::*which) {
  std::vector<int64_t> operands;
  operands.reserve(sums.size());
  for (const NodeSums& operand : sums) operands.push_back(operand.*which);
  return costs.value(operands);
}

}  // namespace

std::string metric_of(const Question& question) {
  return std::string(question.text("metric"));
}

analysis::Reshaping reshaping_of(const model::Run& run, const Question& question) {
  return {find_functions(run, question.numbers("focus")), find_functions(run, question.numbers("merge")),
          find_functions(run, question.numbers("hide")), question.text("loops") == "1"};
}

RecentCosts::Entry& RecentCosts::find(const model::Run& run, const Question& question) {
  constexpr size_t kMostKept = 3;
  const analysis::Filter filter = question.filter(run);
  const std::string metric = metric_of(question);
  const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.metric == metric && entry.selection.filter() == filter;
  });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    if (entries_.size() == kMostKept) entries_.pop_back();
    entries_.emplace_front(run, filter, metric);
  }
  Entry& entry = entries_.front();
  if (analysis::Reshaping reshaping = reshaping_of(run, question); reshaping != entry.reshaping) {
    entry.reshaping = std::move(reshaping);
    entry.by_function = entry.by_line = std::nullopt;
  }
  return entry;
}

CostWriter::CostWriter(const Snapshot& snapshot, const Question& question, Keys keys, Json& json)
    : entry_(snapshot.recent_costs->find(snapshot.run, question)),
      trees_(trees_of(entry_, keys)),
      functions_(snapshot.run),
      json_(json) {}

std::vector<NodeSums> CostWriter::sums_of(std::span<const uint32_t> nodes) const {
  std::vector<NodeSums> sums;
  for (size_t i = 0; i < entry_.costs.metrics.size(); ++i)
    sums.push_back(sum_nodes(trees_.operand(i), nodes));
  return sums;
}

analysis::Value CostWriter::main_value(const std::vector<NodeSums>& sums, int64_t NodeSums::*which) const {
  if (!entry_.costs.formula) return sums[0].*which;
  const std::optional<double> value = formula_of(entry_.costs, sums, which);
  return value ? analysis::Value(*value) : analysis::Value();
}

void CostWriter::write_values(const std::vector<NodeSums>& sums) {
  if (entry_.costs.formula) {
    json_.value(formula_of(entry_.costs, sums, &NodeSums::inclusive));
    json_.value(formula_of(entry_.costs, sums, &NodeSums::exclusive));
  }
  for (const NodeSums& operand : sums) {
    json_.value(operand.inclusive);
    json_.value(operand.exclusive);
  }
}

void CostWriter::write_groups(std::string_view name, std::span<const analysis::NodeGroup> groups) {
  json_.list(name, groups, [&](const analysis::NodeGroup& group) {
    json_.tuple(place_of(group.frame), [&] { write_values(sums_of(group.nodes)); });
  });
}

void CostWriter::finish() {
  const analysis::Costs& costs = entry_.costs;
  const uint32_t root = 0;
  const std::vector<NodeSums> totals = sums_of({&root, 1});
  const auto write_measure = [&](std::string_view name, std::string_view unit, const auto& total) {
    json_.object([&] {
      json_.field("name", name);
      json_.field("unit", unit);
      json_.field("total", total);
    });
  };
  json_.field("is_formula", costs.formula.has_value());
  json_.field("measures", [&] {
    json_.array([&] {
      if (costs.formula) write_measure(entry_.metric, "", formula_of(costs, totals, &NodeSums::inclusive));
      for (size_t i = 0; i < totals.size(); ++i)
        write_measure(costs.metrics[i].name, costs.metrics[i].unit, totals[i].inclusive);
    });
  });
  functions_.write(json_);
}

}  // namespace wavelens::server
