#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace wavelens::record {

// Finds the functions of a process that are called so often, and return so soon, that timing them distorts
// it.
class Throttle {
 public:
  explicit Throttle(int64_t least_mean_ns) : least_mean_ns_(least_mean_ns) {}

  void note(uint32_t function, int64_t duration_ns) {
    if (function >= tallies_.size()) tallies_.resize(function + 1);
    Tally& tally = tallies_[function];
    tally.total_ns += duration_ns;
    if (++tally.calls != kCallsToJudgeBy) return;
    if (tally.total_ns / kCallsToJudgeBy < least_mean_ns_) {
      found_.push_back(function);
    } else {
      tally = {};
    }
  }

  // Each is given once.
  std::vector<uint32_t> take_found() { return std::exchange(found_, {}); }

 private:
  static constexpr int64_t kCallsToJudgeBy = 10'000;

  struct Tally {
    int64_t calls = 0;
    int64_t total_ns = 0;
  };

  int64_t least_mean_ns_;
  std::vector<Tally> tallies_;  // by function
  std::vector<uint32_t> found_;
};

}  // namespace wavelens::record
