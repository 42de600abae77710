// When processes were not recorded.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "analysis/gpu/intervals.hpp"
#include "model/run.hpp"

namespace wavelens::analysis {

class Pauses {
 public:
  explicit Pauses(const model::Run& run);

  // When any of these may have done something unseen. In order, and apart from each other.
  std::vector<Interval> of(const std::set<uint32_t>& processes) const;

 private:
  using ByProcess = std::map<uint32_t, std::vector<Interval>>;

  std::vector<Interval> stops_;
  ByProcess holds_;
  ByProcess visits_;  // to the region that --region chose
};

}  // namespace wavelens::analysis
