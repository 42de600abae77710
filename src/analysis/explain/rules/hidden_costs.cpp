// Work that a line of source does not show.
#include <cmath>

#include "analysis/explain/rules/rules.hpp"

namespace wavelens::analysis::explain {
namespace {

struct HiddenCost {
  Purposes purpose;
  const char* kind;
  const char* deed;
  const char* remedy;
};

constexpr HiddenCost kHiddenCosts[] = {
    {purpose::kThrows, "exceptions", "throwing exceptions",
     "Test for the common case before it throws, or return it as a value, as std::from_chars does."},
    {purpose::kConverts, "conversions", "converting arrays to another type",
     "Keep arrays in the dtype that the operation needs, and convert once outside the loop. NumPy also "
     "converts unasked, as for operands of two dtypes, or to sum booleans."},
};

void find(Inquiry& inquiry, const HiddenCost& cost) {
  const Places& places = inquiry.places;
  const auto pays = [&](const Activity& each) { return places.is_for(each.stack, cost.purpose); };
  const Tally tally = inquiry.on_path(pays);
  if (!inquiry.is_worth(tally.total(), 0.15)) return;
  // In a library with symbols, the innermost frame is the cost itself, and its caller is the place.
  Tally by_caller;
  for (const auto& [stack, time] : tally.by_stack())
    by_caller.add(inquiry.run.paths.nodes[places.until(stack, cost.purpose)].parent, std::llround(time));
  const Tally::Spot spot = by_caller.heaviest(places);
  inquiry.report({cost.kind,
                  inquiry.study.saving(inquiry.without(pays)),
                  spot.stack,
                  fmt::format("{} keeps {}", inquiry.name(spot.stack), cost.deed),
                  {fmt::format("That has {} of the critical path, as in {}, and {} of it is for {}.",
                               inquiry.share(tally.total()),
                               inquiry.leaf_name(places.until(tally.heaviest(places).stack, cost.purpose)),
                               time_text(spot.time), inquiry.name(spot.stack))},
                  cost.remedy,
                  "source"});
  if (inquiry.has_any(cost.kind)) inquiry.explained |= cost.purpose;
}

}  // namespace

void find_hidden_costs(Inquiry& inquiry) {
  for (const HiddenCost& cost : kHiddenCosts) find(inquiry, cost);
}

}  // namespace wavelens::analysis::explain
