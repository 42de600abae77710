#include "analysis/parallel/lateness.hpp"

#include <algorithm>
#include <cmath>

#include "format/metrics.hpp"

namespace wavelens::analysis {
namespace {

constexpr size_t kMostStretches = 8'000'000;

// How much waiting there has been for one thread, as time goes on.
class Backlog {
 public:
  void add(int64_t start, int64_t end) {
    steps_.push_back({start, 1});
    steps_.push_back({end, -1});
  }

  void sum_up() {
    std::ranges::sort(steps_, {}, &Step::ts);
    for (size_t i = 1; i < steps_.size(); ++i) {
      steps_[i].waited = waited_at(steps_[i - 1], steps_[i].ts);
      steps_[i].waiters += steps_[i - 1].waiters;
    }
  }

  int64_t between(int64_t start, int64_t end) const { return std::llround(until(end) - until(start)); }

 private:
  struct Step {
    int64_t ts;
    int64_t waiters;  // from then on; a change until they are summed up
    double waited = 0;
  };

  static double waited_at(const Step& step, int64_t ts) {
    return step.waited +
           static_cast<double>(step.waiters) * (static_cast<double>(ts) - static_cast<double>(step.ts));
  }
  double until(int64_t ts) const {
    const auto next = std::ranges::upper_bound(steps_, ts, {}, &Step::ts);
    return next == steps_.begin() ? 0 : waited_at(*(next - 1), ts);
  }

  std::vector<Step> steps_;
};

}  // namespace

void Lateness::add(model::TrackId late, int64_t start, int64_t length) {
  if (length < shortest_) return;
  stretches_[late].push_back({start, model::saturating_sum(start, length)});
  for (++count_; count_ > kMostStretches;) drop_shortest();
}

void Lateness::drop_shortest() {
  shortest_ = model::saturating_sum(shortest_, shortest_);
  for (auto& [track, stretches] : stretches_)
    count_ -= std::erase_if(stretches, [&](Stretch one) { return one.end - one.start < shortest_; });
}

// A sample of waiting covers the stretch before it, and one of CPU time is a look at one moment. Runnable
// time is left out, because when it fell is not known.
void Lateness::charge(const Selection& selection, const std::function<void(const model::Sample&)>& visit) {
  const model::Run& run = selection.run();
  std::map<model::TrackId, Backlog> backlogs;
  for (auto& [track, stretches] : stretches_) {
    Backlog& backlog = backlogs[track];
    for (const auto [start, end] : std::exchange(stretches, {})) backlog.add(start, end);
    backlog.sum_up();
  }
  const std::optional<model::MetricId> cpu = run.find_metric(format::kCpuTime);
  const std::optional<model::MetricId> blocked = run.find_metric(format::metric::kWaitTime);
  selection.for_each_sample(std::nullopt, [&](model::Sample sample) {
    const auto backlog = backlogs.find(sample.track);
    if (backlog == backlogs.end() || sample.ts == model::kNoTime) return;
    if (sample.metric == cpu) {
      const auto waiters = static_cast<double>(backlog->second.between(sample.ts - 1, sample.ts));
      sample.value = std::llround(waiters * static_cast<double>(sample.value));
    } else if (sample.metric == blocked) {
      sample.value = backlog->second.between(model::saturating_sum(sample.ts, -sample.value), sample.ts);
    } else {
      return;
    }
    if (sample.value > 0) visit(sample);
  });
}

}  // namespace wavelens::analysis
