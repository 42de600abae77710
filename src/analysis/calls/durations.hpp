// The distribution of some lengths of time, in a size that stops growing with their number.
#pragma once

#include <cstdint>
#include <vector>

#include "model/numbers.hpp"

namespace wavelens::analysis {

class Durations {
 public:
  // Up to this many are kept as they are.
  static constexpr int64_t kMostExact = 1000;
  // Beyond that, each power of two is divided into 2^kBits buckets, and a bucket stands for its middle. So a
  // percentile is off by at most 1/2^(kBits + 1) of itself, which is less than 0.8%.
  static constexpr int kBits = 6;

  // It must not be negative.
  void add(int64_t duration);

  int64_t count() const { return count_; }
  int64_t sum() const { return sum_; }
  model::TimeRange range() const { return range_; }
  bool is_exact() const { return count_ <= kMostExact; }
  // The shortest that at least this share of all are no longer than. There must be one.
  int64_t percentile(int percent) const;

 private:
  void add_to_bucket(int64_t duration);

  int64_t count_ = 0;
  int64_t sum_ = 0;
  model::TimeRange range_;
  size_t first_bucket_ = 0;
  std::vector<int64_t> values_;  // the durations while it is exact, and then the counts of buckets
};

}  // namespace wavelens::analysis
