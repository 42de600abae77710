#pragma once

#include <algorithm>
#include <cstdint>

#include "model/segment.hpp"

namespace wavelens::analysis {

// Its end is not in it.
struct Interval {
  int64_t start = 0;
  int64_t end = 0;

  int64_t length() const { return std::max<int64_t>(end - start, 0); }
  Interval within(const Interval& other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }
};

// So that no difference of two overflows, whatever a file says.
inline int64_t bounded_time(int64_t time) {
  constexpr int64_t kLargest = INT64_MAX / 4;
  return std::clamp(time, -kLargest, kLargest);
}

inline Interval interval_of(const model::Span& span) {
  const int64_t start = bounded_time(span.ts);
  return {start, bounded_time(start + bounded_time(std::max<int64_t>(span.duration, 0)))};
}

}  // namespace wavelens::analysis
