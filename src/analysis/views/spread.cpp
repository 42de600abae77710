#include "analysis/views/spread.hpp"

#include "base/pair_ids.hpp"

namespace wavelens::analysis {

void Spread::read_parts(const std::function<void(const Part&)>& visit) const {
  size_t count = 0;
  for (uint32_t operand = 0; operand < costs_.metrics.size(); ++operand) {
    PairIds places;
    for (const Weight& weight : costs_.profiles[operand].weights)
      places.intern(weight.stack, weight.leaf, count++);
    for_each_weight(
        selection_, costs_.metrics[operand], [&](model::TrackId track, int64_t, const Weight& weight) {
          visit({track, operand, places.intern(weight.stack, weight.leaf, 0).first, weight.value});
        });
  }
}

void Spread::for_each_part(const std::function<void(const Part&)>& visit) {
  constexpr size_t kMostKept = 1'000'000;
  if (parts_) {
    for (const Part& part : *parts_) visit(part);
    return;
  }
  std::vector<Part> parts;
  PairIds places;
  read_parts([&](const Part& part) {
    visit(part);
    if (parts.size() == kMostKept) return;
    const auto [place, is_new] = places.intern(part.weight, part.track, parts.size());
    is_new ? parts.push_back(part) : model::add_to(parts[place].value, part.value);
  });
  if (parts.size() < kMostKept) parts_ = std::move(parts);
}

std::map<model::TrackId, std::vector<NodeSums>> Spread::of(const CostTrees& trees,
                                                           std::span<const uint32_t> nodes) {
  enum Place : uint8_t { kOutside, kBelow, kAt };
  const CallTree& tree = trees.ranking();
  std::vector<Place> places(tree.nodes.size());
  for (const uint32_t node : nodes) {
    if (places[node] == kOutside)
      std::fill(places.begin() + node, places.begin() + tree.nodes[node].end, kBelow);
    places[node] = kAt;
  }
  std::map<model::TrackId, std::vector<NodeSums>> by_track;
  for_each_part([&](const Part& part) {
    NodeSums& sums = by_track.try_emplace(part.track, costs_.metrics.size()).first->second[part.operand];
    const uint32_t node = tree.node_of_weight[part.weight];
    if (node == CallTree::kLeftOut || places[node] == kOutside) return;
    model::add_to(sums.inclusive, part.value);
    if (places[node] == kAt) model::add_to(sums.exclusive, part.value);
  });
  return by_track;
}

}  // namespace wavelens::analysis
