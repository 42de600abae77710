#include "analysis/gpu/pauses.hpp"

#include "analysis/selection.hpp"
#include "format/metrics.hpp"
#include "format/mode_facts.hpp"

namespace wavelens::analysis {
namespace {

std::vector<Interval> united(std::vector<Interval> all) {
  std::sort(all.begin(), all.end(), [](const Interval& a, const Interval& b) { return a.start < b.start; });
  std::vector<Interval> result;
  for (const Interval& each : all) {
    if (result.empty() || each.start > result.back().end) result.push_back(each);
    result.back().end = std::max(result.back().end, each.end);
  }
  return result;
}

void add_gaps(std::vector<Interval>& gaps, const std::vector<Interval>& in_order) {
  for (size_t i = 1; i < in_order.size(); ++i) gaps.push_back({in_order[i - 1].end, in_order[i].start});
}

}  // namespace

Pauses::Pauses(const model::Run& run) {
  const Selection all(run, {});
  all.for_each_span(format::category::kPause, [&](const model::Span& span, const SpanValues&) {
    const bool is_of_all = run.strings[span.name] == format::pause::kStopped;
    (is_of_all ? stops_ : holds_[run.tracks[span.track].process]).push_back(interval_of(span));
  });
  const std::string_view region = run.fact(format::fact::kOnlyRegion);
  if (region.empty()) return;
  all.for_each_span(format::category::kRegion, [&](const model::Span& span, const SpanValues&) {
    if (run.strings[span.name] == region)
      visits_[run.tracks[span.track].process].push_back(interval_of(span));
  });
}

// Before a process's first visit and after its last it may not have existed. That time is a pause only if no
// other process is in the region.
std::vector<Interval> Pauses::of(const std::set<uint32_t>& processes) const {
  std::vector<Interval> pauses = stops_;
  const int64_t far = bounded_time(INT64_MAX);
  std::vector<Interval> visits;
  for (const uint32_t process : processes) {
    if (const auto found = holds_.find(process); found != holds_.end())
      pauses.insert(pauses.end(), found->second.begin(), found->second.end());
    if (const auto found = visits_.find(process); found != visits_.end()) {
      add_gaps(pauses, united(found->second));
      visits.insert(visits.end(), found->second.begin(), found->second.end());
    }
  }
  if (!visits.empty()) visits.insert(visits.end(), {{-far, -far}, {far, far}});
  add_gaps(pauses, united(std::move(visits)));
  return united(std::move(pauses));
}

}  // namespace wavelens::analysis
