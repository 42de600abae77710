#include "analysis/gpu/projection.hpp"

#include <algorithm>

#include "analysis/gpu/launches.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {

Projection::Projection(const model::Run& run) {
  LaunchFinder launches(run);
  Selection(run, {}).for_each_gpu_work([&](const model::Span& work, const SpanValues& values) {
    const std::optional<Launch> launch = launches.find(work);
    if (!launch || values.find(format::span_value::kMigration)) return;
    by_thread_[launch->call.track].push_back({launch->call.ts, work.ts, work.duration});
    if (launch->handoff)
      by_thread_[launch->handoff->track].push_back({launch->handoff->ts, work.ts, work.duration});
  });
  for (auto& [thread, launched] : by_thread_) {
    std::sort(launched.begin(), launched.end(),
              [](const Launched& a, const Launched& b) { return a.launch_ts < b.launch_ts; });
  }
}

Projected Projection::of(const model::Span& region) const {
  Projected result;
  const auto thread = by_thread_.find(region.track);
  if (thread == by_thread_.end()) return result;
  const std::vector<Launched>& all = thread->second;
  const int64_t end = model::saturating_sum(region.ts, region.duration);
  const auto is_earlier = [&](const Launched& each) { return each.launch_ts < region.ts; };
  for (auto each = std::partition_point(all.begin(), all.end(), is_earlier);
       each != all.end() && each->launch_ts < end; ++each) {
    ++result.count;
    model::add_to(result.gpu_time, each->duration);
    result.time.include(each->ts);
    result.time.include(model::saturating_sum(each->ts, each->duration));
  }
  return result;
}

}  // namespace wavelens::analysis
