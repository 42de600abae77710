#include "model/merge/clock_bounds.hpp"

#include "base/clock.hpp"

namespace wavelens::model::merge {
namespace {

constexpr int64_t kFurthest = INT64_MAX / 4;  // so that no difference of two times overflows

bool turns_up(Bound a, Bound b, Bound c) {
  __extension__ using Wide = __int128;
  return Wide{b.cause_ns - a.cause_ns} * (c.lead_ns - a.lead_ns) >
         Wide{b.lead_ns - a.lead_ns} * (c.cause_ns - a.cause_ns);
}

void keep_hull(std::vector<Bound>& bounds) {
  std::sort(bounds.begin(), bounds.end());
  size_t kept = 0;
  for (const Bound bound : bounds) {
    if (kept > 0 && bounds[kept - 1].cause_ns == bound.cause_ns) continue;
    while (kept > 1 && !turns_up(bounds[kept - 2], bounds[kept - 1], bound)) --kept;
    bounds[kept++] = bound;
  }
  bounds.resize(kept);
}

}  // namespace

// A time daemon changes a clock's rate no more often than this.
ClockShift knots_over(TimeRange unix_times) {
  constexpr int64_t kShortestStretch = 16 * kSecond;
  constexpr int64_t kMostStretches = 64;
  const int64_t first = std::clamp(unix_times.low, -kFurthest, kFurthest);
  const int64_t length = std::clamp(unix_times.high, first, kFurthest) - first;
  const int64_t spacing = std::max(kShortestStretch, length / kMostStretches + 1);
  return {first, spacing, std::vector<double>(length / spacing + 2)};
}

void ClockBounds::append(std::vector<Bound>& bounds, Bound bound) {
  constexpr size_t kFewestReduced = 32;
  if (bounds.size() >= kFewestReduced && bounds.size() == bounds.capacity()) {
    keep_hull(bounds);
    bounds.reserve(2 * bounds.size());
  }
  bounds.push_back(bound);
}

void ClockBounds::add(uint32_t from, uint32_t to, Bound bound) {
  bound = {std::clamp(bound.cause_ns, -kFurthest, kFurthest),
           std::clamp(bound.lead_ns, -kFurthest, kFurthest)};
  append(bounds_[{from, to, (bound.cause_ns - first_knot_) / spacing_}], bound);
}

void ClockBounds::absorb(const ClockBounds& other) {
  for (const auto& [link, bounds] : other.bounds_) {
    std::vector<Bound>& own = bounds_[link];
    for (const Bound bound : bounds) append(own, bound);
  }
}

const std::map<ClockBounds::Link, std::vector<Bound>>& ClockBounds::hulls() {
  for (auto& [link, bounds] : bounds_) keep_hull(bounds);
  return bounds_;
}

}  // namespace wavelens::model::merge
