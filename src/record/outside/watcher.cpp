#include "record/outside/watcher.hpp"

#include <algorithm>

#include "record/outside/process_watch.hpp"

namespace wavelens::record {

int64_t Watcher::attend(int64_t now_ns) {
  for (const auto& [pid, process] : collector_.processes()) {
    if (process->is_outside()) process->watch().drain_samples();
  }
  const int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  int64_t due_ns = kNever;
  for (const auto& [pid, process] : collector_.processes())
    due_ns = std::min(due_ns, process->watch().look(stretch_));
  spent_ns_ += clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
  keep_to_budget(now_ns);
  return due_ns;
}

// Totals do not depend on how often threads are looked at, so many threads cost detail and not CPU time.
void Watcher::keep_to_budget(int64_t now_ns) {
  const double share_of_one_core = collector_.is_crowded() ? 0.005 : 0.04;
  constexpr int64_t kReviewInterval = 250 * kMillisecond;
  constexpr double kLongestStretch = 500;
  if (now_ns - budget_start_ns_ < kReviewInterval) return;
  const double share = static_cast<double>(spent_ns_) / static_cast<double>(now_ns - budget_start_ns_);
  stretch_ = std::clamp(stretch_ * std::clamp(share / share_of_one_core, 0.5, 4.0), 1.0, kLongestStretch);
  spent_ns_ = 0;
  budget_start_ns_ = now_ns;
}

void Watcher::add_waits(std::vector<pollfd>& waits) const {
  for (const auto& [pid, process] : collector_.processes()) {
    if (process->is_outside()) process->watch().add_waits(waits);
  }
}

}  // namespace wavelens::record
