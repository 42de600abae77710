// From the readings of repeated runs to one rise, and how sure that is.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/diff/gate.hpp"
#include "analysis/diff/matching.hpp"

namespace wavelens::analysis::diff {
namespace {

using Pair = std::array<double, 2>;  // by Side
using Readings = std::array<std::vector<double>, 2>;

double rise_percent(const Pair& pair) {
  const auto [before, after] = pair;
  return before > 0 ? 100 * (after - before) / before : after > 0 ? INFINITY : 0;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Pair means_of_lower_halves(Readings readings) {
  for (std::vector<double>& values : readings) {
    std::ranges::sort(values);
    values.resize(std::max<size_t>(values.size() / 2, 1));
  }
  return {mean_of(readings[kBefore]), mean_of(readings[kAfter])};
}

// In order of their rises. A run with no neighbour of the other side is left out. None unless most have one.
std::vector<Pair> pairs_of(const Gate& gate) {
  constexpr size_t kLeastPairs = 7;  // fewer are too easily outvoted by disturbed ones
  std::vector<std::tuple<int64_t, Side, double>> runs;
  for (const Side side : {kBefore, kAfter}) {
    for (size_t run = 0; run < gate.readings[side].size(); ++run) {
      if (gate.starts[side][run] != 0)
        runs.emplace_back(gate.starts[side][run], side, gate.readings[side][run]);
    }
  }
  std::ranges::sort(runs);
  std::vector<Pair> pairs;
  for (size_t next = 1; next < runs.size(); ++next) {
    const auto [start, side, value] = runs[next - 1];
    const auto [other_start, other_side, other_value] = runs[next];
    if (side == other_side) continue;
    pairs.push_back(side == kBefore ? Pair{value, other_value} : Pair{other_value, value});
    ++next;
  }
  const size_t possible = std::min(gate.readings[kBefore].size(), gate.readings[kAfter].size());
  if (pairs.size() < kLeastPairs || 4 * pairs.size() < 3 * possible) return {};
  std::ranges::sort(pairs, {}, rise_percent);
  return pairs;
}

// The sign test, at 5% on one side.
bool is_split(const std::vector<Pair>& pairs, double limit_percent) {
  const auto count = std::ssize(pairs);
  const auto above =
      std::ranges::count_if(pairs, [&](const Pair& each) { return rise_percent(each) > limit_percent; });
  double chance = 0;
  double log_term = -static_cast<double>(count) * std::log(2);
  for (ptrdiff_t dissenters = 0; dissenters <= std::min(above, count - above); ++dissenters) {
    chance += std::exp(log_term);
    log_term += std::log(static_cast<double>(count - dissenters) / static_cast<double>(dissenters + 1));
  }
  return chance > 0.05;
}

// Whether the plain means, or the lower halves without one of the runs, would decide otherwise.
bool is_fragile(const Gate& gate, bool is_tripped) {
  const auto differs = [&](const Pair& pair) {
    return (rise_percent(pair) > gate.limit_percent) != is_tripped;
  };
  for (const Side side : {kBefore, kAfter}) {
    for (ptrdiff_t run = 0; gate.readings[side].size() > 1 && run < std::ssize(gate.readings[side]); ++run) {
      Readings rest = gate.readings;
      rest[side].erase(rest[side].begin() + run);
      if (differs(means_of_lower_halves(std::move(rest)))) return true;
    }
  }
  return differs({mean_of(gate.readings[kBefore]), mean_of(gate.readings[kAfter])});
}

}  // namespace

GateOutcome outcome_of(const Gate& gate) {
  const std::vector<Pair> pairs = pairs_of(gate);
  GateOutcome outcome{pairs.empty() ? means_of_lower_halves(gate.readings) : pairs[(pairs.size() - 1) / 2]};
  outcome.percent = rise_percent(outcome.typical);
  outcome.is_tripped = outcome.percent > gate.limit_percent;
  outcome.is_close =
      pairs.empty() ? is_fragile(gate, outcome.is_tripped) : is_split(pairs, gate.limit_percent);
  outcome.pairs = pairs.size();
  return outcome;
}

}  // namespace wavelens::analysis::diff
