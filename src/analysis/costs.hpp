// The call trees of a metric or a formula.
//
// A ratio does not add up, and is wildest where there is least to measure. So rows are chosen and ordered by
// their mean share of the operands, and the formula is worked out for each row from that row's own operands.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/call_tree.hpp"
#include "analysis/formula.hpp"

namespace wavelens::analysis {

// Whether it is a formula, and not just a name. Throws UsageError if it is neither.
bool is_derived(const model::Run& run, const std::string& metric);

// One name, which may be in quotes. Throws as find_metric does, and UsageError for a formula.
Metric find_plain_metric(const model::Run& run, const std::string& metric);

// A part of an operand's total, on a scale that all operands share.
int64_t share_weight(int64_t value, int64_t total);

struct Costs {
  // Throws Error for an unknown metric or operand.
  Costs(const Selection& selection, const std::string& metric);

  // The formula's, from one number for each operand.
  std::optional<double> value(std::span<const int64_t> operands) const;

  std::optional<Formula> formula;
  std::vector<Metric> metrics;  // the formula's operands, or the one metric
  std::vector<Profile> profiles;
};

// The trees all have the same nodes. Their weights are those of all the profiles, one after another.
class CostTrees {
 public:
  CostTrees(const model::CallPaths& paths, const Costs& costs, const FrameKeys& keys,
            const Reshaping& reshaping);

  // The one that rows are chosen and ordered by.
  const CallTree& ranking() const { return trees_.back(); }
  const CallTree& operand(size_t index) const { return trees_[index]; }

 private:
  std::vector<CallTree> trees_;
};

}  // namespace wavelens::analysis
