#include "record/causal/rhythm.hpp"

namespace wavelens::record {

void Rhythm::observe(uint64_t visits, int64_t now_ns, int64_t least_pause_ns) {
  constexpr int64_t kLeastMeanGaps = 5;
  has_just_paused_ = false;
  if (visits <= visits_) return;
  if (visits_ == 0) {
    first_visits_ = visits;
    first_ns_ = visit_ns_ = now_ns;
  }
  const int64_t gap_ns = now_ns - visit_ns_;
  if (visits_ > first_visits_ && gap_ns >= least_pause_ns) {
    const auto mean_ns = static_cast<int64_t>((visit_ns_ - first_ns_) / (visits_ - first_visits_));
    has_just_paused_ = gap_ns >= kLeastMeanGaps * mean_ns;
  }
  if (has_just_paused_) {
    ++pauses_;
    paused_ns_ += gap_ns;
    pause_end_ns_ = now_ns;
  }
  visits_ = visits;
  visit_ns_ = now_ns;
}

bool Rhythm::is_halting() const {
  constexpr int64_t kMostTimePerPaused = 10;
  constexpr int64_t kMostMissedPauses = 4;
  if (pauses_ < 2 || paused_ns_ * kMostTimePerPaused < pause_end_ns_ - first_ns_) return false;
  const int64_t cycle_ns = (pause_end_ns_ - first_ns_) / static_cast<int64_t>(pauses_);
  return visit_ns_ - pause_end_ns_ < kMostMissedPauses * cycle_ns;
}

}  // namespace wavelens::record
