#include "analysis/timeline/weightiest.hpp"

#include <queue>

namespace wavelens::analysis::timeline {

std::vector<model::SpanId> longest_spans(const Timeline& timeline, size_t most) {
  if (most == 0) return {};
  using Entry = std::pair<int64_t, model::SpanId>;  // its duration first
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> kept;
  const auto is_too_short = [&](const SpanBlock& block) {
    return kept.size() == most && block.longest_duration <= kept.top().first;
  };
  const auto offer = [&](const SpanBlock& block, size_t) {
    if (is_too_short(block)) return;
    if (kept.size() == most) kept.pop();
    kept.emplace(block.longest_duration, block.longest.id());
  };
  for (const Lane& lane : timeline.lanes) {
    if (lane.kind != LaneKind::kSpans) continue;
    for (const StripPlace place : lane.strips)
      timeline.strip<SpanBlock>(place).walk({timeline.times.start, timeline.times.end + 1}, is_too_short,
                                            offer);
  }
  std::vector<model::SpanId> spans(kept.size());
  for (; !kept.empty(); kept.pop()) spans[kept.size() - 1] = kept.top().second;
  return spans;
}

std::vector<model::StackId> heaviest_stacks(const model::Run& run) {
  std::vector<int64_t> times(run.paths.nodes.size());
  for (const model::Metric& metric : run.metrics) {
    if (!state_of(metric.name)) continue;
    for (const model::StackTotal& total : metric.totals) model::add_to(times[total.stack], total.value);
  }
  std::vector<model::StackId> stacks = run.stacks;
  std::erase_if(stacks, [&](model::StackId stack) { return times[stack] == 0; });
  std::stable_sort(stacks.begin(), stacks.end(),
                   [&](model::StackId a, model::StackId b) { return times[a] > times[b]; });
  return stacks;
}

}  // namespace wavelens::analysis::timeline
