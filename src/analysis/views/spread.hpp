#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/costs.hpp"

namespace wavelens::analysis {

// How the cost of call tree nodes divides among tracks. Its arguments must outlive it.
class Spread {
 public:
  Spread(const Selection& selection, const Costs& costs) : selection_(selection), costs_(costs) {}

  // One sum for each operand, for every track that has any cost at all. The nodes are in depth-first order.
  std::map<model::TrackId, std::vector<NodeSums>> of(const CostTrees& trees, std::span<const uint32_t> nodes);
  // Whether the next call will not have to read the events again.
  bool is_quick() const { return parts_.has_value(); }

 private:
  struct Part {
    model::TrackId track;
    uint32_t operand;
    uint32_t weight;  // its place among those of the trees
    int64_t value;
  };

  void for_each_part(const std::function<void(const Part&)>& visit);
  void read_parts(const std::function<void(const Part&)>& visit) const;

  const Selection& selection_;
  const Costs& costs_;
  std::optional<std::vector<Part>> parts_;  // kept from the first reading, unless they are too many
};

}  // namespace wavelens::analysis
