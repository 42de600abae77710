#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "model/numbers.hpp"

namespace wavelens::model {

// What must be added to the times of one clock for them to agree with the other clocks of a run. It is linear
// between and beyond evenly spaced knots.
struct ClockShift {
  int64_t first_knot = 0;  // Unix nanoseconds
  int64_t spacing = 1;
  std::vector<double> knots;  // none, or at least two

  bool is_none() const { return knots.empty(); }

  double at(int64_t unix_ns) const {
    if (is_none()) return 0;
    const double place =
        static_cast<double>(saturating_sum(unix_ns, -first_knot)) / static_cast<double>(spacing);
    const auto left = static_cast<size_t>(std::clamp(place, 0.0, static_cast<double>(knots.size() - 2)));
    return knots[left] + (knots[left + 1] - knots[left]) * (place - static_cast<double>(left));
  }

  int64_t applied(int64_t unix_ns) const {
    return is_none() ? unix_ns
                     : saturating_sum(unix_ns, static_cast<int64_t>(std::clamp(at(unix_ns), -9e18, 9e18)));
  }

  // The length of what began then, once both its ends are moved.
  int64_t stretched(int64_t unix_ns, int64_t duration) const {
    if (duration <= 0) return duration;
    const int64_t start = std::max(applied(unix_ns), -INT64_MAX);
    return std::max<int64_t>(saturating_sum(applied(saturating_sum(unix_ns, duration)), -start), 0);
  }

  void transfer(auto& archive) { archive(first_knot, spacing, knots); }
};

}  // namespace wavelens::model
