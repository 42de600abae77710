#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace wavelens::model {

// Values come from files, so sums stop at the limit instead of overflowing.
inline int64_t saturating_sum(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b < 0 ? INT64_MIN : INT64_MAX;
}

inline void add_to(int64_t& total, int64_t value) {
  total = saturating_sum(total, value);
}

// The numbers from `low` to `high`, both included. It starts empty.
template <class Number>
struct Range {
  Number low = std::numeric_limits<Number>::max();
  Number high = std::numeric_limits<Number>::min();

  static Range all() { return {std::numeric_limits<Number>::min(), std::numeric_limits<Number>::max()}; }

  bool empty() const { return low > high; }
  bool contains(Number value) const { return value >= low && value <= high; }
  bool overlaps(const Range& other) const { return std::max(low, other.low) <= std::min(high, other.high); }
  bool operator==(const Range&) const = default;

  void include(Number value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

using TimeRange = Range<int64_t>;

}  // namespace wavelens::model
