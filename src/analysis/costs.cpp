#include "analysis/costs.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace wavelens::analysis {

bool is_derived(const model::Run& run, const std::string& metric) {
  return !metric.empty() && !run.find_metric(metric) && !Formula(metric).is_one_name();
}

Metric find_plain_metric(const model::Run& run, const std::string& metric) {
  if (metric.empty()) return find_metric(run, default_metric(run));
  if (is_derived(run, metric))
    throw UsageError("a formula cannot be used here, as its values do not add up along call paths",
                     "Name one metric.");
  return find_metric(run, run.find_metric(metric) ? metric : Formula(metric).operands()[0]);
}

int64_t share_weight(int64_t value, int64_t total) {
  constexpr double kWhole = 1e12;
  if (value <= 0 || total <= 0) return 0;
  return std::llround(
      std::ceil(kWhole * std::min(static_cast<double>(value) / static_cast<double>(total), 1.0)));
}

Costs::Costs(const Selection& selection, const std::string& metric) {
  const model::Run& run = selection.run();
  if (is_derived(run, metric)) {
    for (const std::string& name : formula.emplace(metric).operands())
      metrics.push_back(find_metric(run, name));
  } else {
    metrics.push_back(find_plain_metric(run, metric));
  }
  for (const Metric& operand : metrics) {
    check_has_times(selection, operand);
    profiles.push_back(make_profile(selection, operand));
  }
}

std::optional<double> Costs::value(std::span<const int64_t> operands) const {
  return formula ? formula->value(std::vector<double>(operands.begin(), operands.end())) : std::nullopt;
}

CostTrees::CostTrees(const model::CallPaths& paths, const Costs& costs, const FrameKeys& keys,
                     const Reshaping& reshaping) {
  const size_t count = costs.profiles.size();
  for (size_t tree = 0; tree < count + costs.formula.has_value(); ++tree) {
    Profile all;
    for (size_t i = 0; i < count; ++i) {
      for (Weight weight : costs.profiles[i].weights) {
        if (tree != i) weight.value = tree == count ? share_weight(weight.value, costs.profiles[i].total) : 0;
        all.weights.push_back(weight);
      }
    }
    trees_.push_back(make_call_tree(paths, all, keys, Recursion::kMerge, reshaping));
  }
}

}  // namespace wavelens::analysis
