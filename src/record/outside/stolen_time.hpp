#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace wavelens::record {

// A perf event's clock runs on while a hypervisor has taken the processor away, and the thread's own does
// not. This tells which samples to leave out, so that the rest add up to the thread's clock.
class StolenTime {
 public:
  explicit StolenTime(int64_t longest_lag_ns) : longest_lag_ns_(longest_lag_ns) {}

  // `sampled_ns` is all that the thread had been charged when its clock showed `cpu_ns`. That clock lags, but
  // once it has moved it has counted at least the time up to the look before.
  void on_look(int64_t sampled_ns, int64_t cpu_ns) {
    const int64_t offered_before_ns = std::exchange(offered_ns_, sampled_ns + repaid_ns_);
    if (std::exchange(cpu_ns_, cpu_ns) == cpu_ns) return;
    const int64_t counted_ns = std::max(offered_before_ns, offered_ns_ - longest_lag_ns_);
    stolen_ns_ = std::max(stolen_ns_, counted_ns - cpu_ns);
  }

  // Whether the next sample is to be left out.
  bool is_repaid_by(int64_t period_ns) {
    if (stolen_ns_ - repaid_ns_ < period_ns) return false;
    repaid_ns_ += period_ns;
    return true;
  }

 private:
  int64_t longest_lag_ns_;
  int64_t cpu_ns_ = 0;      // at the last look
  int64_t offered_ns_ = 0;  // by then, with the samples that were left out
  int64_t stolen_ns_ = 0;   // at least
  int64_t repaid_ns_ = 0;
};

}  // namespace wavelens::record
