#include "export/excerpt.hpp"

#include <fmt/core.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "format/gpu_names.hpp"
#include "format/metrics.hpp"

namespace wavelens::exporters {

using analysis::SpanValues;

Excerpt::Excerpt(const model::Run& run, const analysis::Filter& filter,
                 std::optional<analysis::Metric> metric)
    : selection_(run, filter),
      metric_(std::move(metric)),
      has_all_spans_(filter.keeps_all_tracks_and_times() && filter.names.empty()) {
  if (metric_) analysis::check_has_times(selection_, *metric_);
  for (const model::SegmentInfo& info : run.segments.infos())
    end_of_spans_ += static_cast<model::SpanId>(info.span_count);
}

analysis::Metric Excerpt::single_metric() const {
  analysis::Metric metric =
      metric_ ? *metric_ : analysis::find_metric(run(), analysis::default_metric(run()));
  analysis::check_has_times(selection_, metric);
  return metric;
}

void Excerpt::select_spans() const {
  spans_.resize(end_of_spans_);
  tracks_.resize(run().tracks.size());
  const auto keep = [&](const model::Span& span, const SpanValues& values) {
    spans_[values.id()] = true;
    tracks_[span.track] = true;
  };
  selection_.for_each_gpu_work(keep);
  for (const model::StringId category : run().span_categories) {
    if (!model::is_gpu_work(run().strings[category])) selection_.for_each_span(run().strings[category], keep);
  }
  // GPU memory is on a device's track, but belongs to the thread that allocated it too.
  analysis::Filter of_all_threads = selection_.filter();
  if (!std::exchange(of_all_threads.threads, {}).empty()) {
    const analysis::Selection wider(run(), of_all_threads);
    for (const std::string_view category : {format::category::kGpuAlloc, format::category::kGpuFree}) {
      wider.for_each_span(category, [&](const model::Span& span, const SpanValues& values) {
        if (selection_.has_track(span.cause_track)) keep(span, values);
      });
    }
  }
  for (model::TrackId id = 0; id < tracks_.size(); ++id) {
    if (!tracks_[id] && !selection_.has_track(id)) continue;
    tracks_[id] = true;
    if (run().tracks[id].parent != model::kNoTrack) tracks_[run().tracks[id].parent] = true;
  }
}

bool Excerpt::has_track(model::TrackId track) const {
  if (has_all_spans_) return true;
  if (spans_.empty()) select_spans();
  return tracks_[track];
}

bool Excerpt::has_span(model::SpanId id) const {
  if (id == 0 || has_all_spans_) return id != 0;
  if (spans_.empty()) select_spans();
  return spans_[id];
}

void Excerpt::for_each_span(const analysis::SpanVisitor& visit) const {
  const std::vector<model::SegmentInfo>& infos = run().segments.infos();
  if (!has_all_spans_ && spans_.empty()) select_spans();
  Progress progress("exporting spans");
  for (size_t index = 0; index < infos.size(); ++index) {
    progress.update(index, infos.size());
    const model::SpanId first = infos[index].first_span;
    const model::SpanId end = first + static_cast<model::SpanId>(infos[index].span_count);
    std::shared_ptr<const model::Segment> segment;
    for (model::SpanId id = first; id < end; ++id) {
      if (!has_span(id)) continue;
      if (!segment) segment = run().segments.load(index);
      visit(segment->spans[id - first], {run(), *segment, id});
    }
  }
}

void Excerpt::for_each_timeline_span(const analysis::SpanVisitor& visit) const {
  analysis::Filter before = selection_.filter();
  const int64_t start = before.time.low;
  if (start != INT64_MIN) {
    before.time = {INT64_MIN, start - 1};
    const analysis::Selection earlier(run(), before);
    for (const model::StringId category : run().span_categories) {
      if (model::is_gpu_work(run().strings[category])) continue;
      earlier.for_each_span(run().strings[category], [&](model::Span span, const SpanValues& values) {
        if (end_of(span) <= start) return;
        span.duration = end_of(span) - start;
        span.ts = start;
        span.cause = 0;
        visit(span, values);
      });
    }
  }
  for_each_span(visit);
}

void Excerpt::for_each_sample(const SampleVisitor& visit) const {
  if (!metric_ || metric_->sampled)
    selection_.for_each_sample(metric_ ? metric_->sampled : std::nullopt, visit);
}

void Excerpt::for_each_timeline_sample(const SampleVisitor& visit) const {
  const std::optional<model::MetricId> wall_time = run().find_metric(format::metric::kWallTime);
  const bool has_spans = end_of_spans_ > 1;
  for_each_sample([&](const model::Sample& sample) {
    if (!has_spans || sample.metric != wall_time || sample.ts == model::kNoTime) visit(sample);
  });
}

void Excerpt::note_count(uint64_t count, std::string_view noun, std::string_view fate) {
  if (count != 0) note(fmt::format("{}: {}", fate, counted(count, noun)));
}

void Excerpt::note_totals_cut_away() {
  if (metric_ || selection_.filter().time == model::TimeRange::all()) return;
  note_count(std::ranges::count_if(run().metrics, &model::Metric::lacks_times), "metric",
             "left out, as the run has only their totals");
}

void Excerpt::note_instructions() {
  if (!run().instructions.empty())
    note("left out, as only --format sqlite holds them: the costs of instructions");
}

}  // namespace wavelens::exporters
