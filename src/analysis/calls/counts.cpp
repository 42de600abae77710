#include "analysis/calls/counts.hpp"

#include "analysis/profile.hpp"
#include "format/metrics.hpp"

namespace wavelens::analysis {

bool has_function_calls(const model::Run& run) {
  return run.call_count != 0 || !run.traced_functions.empty() ||
         run.find_metric(format::metric::kUntimedCalls);
}

CallCounts count_calls(const Selection& selection) {
  const model::Run& run = selection.run();
  CallCounts counts;
  if (selection.filter().keeps_all_tracks_and_times() && selection.filter().names.empty()) {
    counts.timed = run.call_count;
  } else {
    selection.for_each_span(format::category::kFunction,
                            [&](const model::Span&, const SpanValues&) { ++counts.timed; });
  }
  if (const std::optional<model::MetricId> id = run.find_metric(format::metric::kUntimedCalls))
    counts.untimed = make_profile(selection, {run.metrics[*id].name, "count", id}).total;
  return counts;
}

}  // namespace wavelens::analysis
