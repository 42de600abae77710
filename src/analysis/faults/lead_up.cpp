#include "analysis/faults/lead_up.hpp"

#include <algorithm>

namespace wavelens::analysis {
namespace {

constexpr size_t kMostSpans = 16;
constexpr size_t kMostStays = 6;

void keep_latest(std::vector<EarlierEvent>& events, size_t count) {
  std::ranges::stable_sort(events, {}, &EarlierEvent::ts);
  events.erase(events.begin(), events.end() - static_cast<ptrdiff_t>(std::min(count, events.size())));
}

std::vector<EarlierEvent> stays_of(std::vector<EarlierEvent> samples) {
  std::ranges::stable_sort(samples, {},
                           [](const EarlierEvent& sample) { return sample.ts + sample.duration_ns; });
  std::vector<EarlierEvent> stays;
  for (const EarlierEvent& sample : samples) {
    if (stays.empty() || stays.back().name != sample.name) stays.push_back(sample);
    stays.back().duration_ns = sample.ts + sample.duration_ns - stays.back().ts;
  }
  keep_latest(stays, kMostStays);
  return stays;
}

model::TrackId thread_at_fault(const model::Run& run, const Incident& incident) {
  for (const FaultEntry& entry : incident.entries) {
    for (const FaultSite& site : entry.sites) {
      if (run.tracks[site.track].parent == incident.processes[0]) return site.track;
    }
  }
  return model::kNoTrack;
}

}  // namespace

// Segments are read backwards, and only a few, so that this costs the same after a run of any length.
std::vector<EarlierEvent> events_before(const model::Run& run, const Incident& incident) {
  constexpr size_t kMostSegments = 200;
  if (incident.processes.empty()) return {};
  const model::TrackId thread = thread_at_fault(run, incident);
  const auto is_its = [&](model::TrackId id) {
    return id == incident.processes[0] ||
           (id != model::kNoTrack && run.tracks[id].parent == incident.processes[0]);
  };
  const std::optional<model::MetricId> cpu_time = run.find_metric(format::kCpuTime);
  std::vector<EarlierEvent> spans;
  std::vector<EarlierEvent> samples;
  size_t read = 0;
  for (size_t index = run.segments.infos().size(); index-- > 0 && read < kMostSegments;) {
    const model::SegmentInfo& info = run.segments.infos()[index];
    const bool may_add = (info.span_count != 0 && spans.size() < kMostSpans) || read < 2;
    if (!may_add || info.times.low > incident.ts || std::ranges::none_of(info.tracks, is_its)) continue;
    const auto segment = run.segments.load(index);
    ++read;
    for (const model::Span& span : segment->spans) {
      const std::string_view category = run.strings[span.category];
      if (span.ts <= incident.ts && !category.starts_with(format::category::kFault))
        spans.push_back({span.ts, span.duration, span.track, category, run.strings[span.name]});
    }
    for (const model::Sample& sample : segment->samples) {
      if (read > 2 || sample.track != thread || sample.metric != cpu_time || sample.ts > incident.ts ||
          sample.ts < 0)
        continue;
      const int64_t length = std::clamp<int64_t>(sample.value, 0, sample.ts);
      samples.push_back(
          {sample.ts - length, length, thread, "cpu", run.function_of(run.paths.nodes[sample.stack].frame)});
    }
    keep_latest(spans, kMostSpans);
  }
  for (const EarlierEvent& stay : stays_of(std::move(samples))) spans.push_back(stay);
  keep_latest(spans, SIZE_MAX);
  return spans;
}

}  // namespace wavelens::analysis
