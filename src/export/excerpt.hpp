// The part of a run that an export holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/profile.hpp"
#include "analysis/table.hpp"

namespace wavelens::exporters {

using SampleVisitor = std::function<void(const model::Sample&)>;

class Excerpt {
 public:
  // With a metric, it has the samples of only that one. The run must outlive it. Throws Error if the filter
  // matches nothing, or asks for times that the metric lacks.
  Excerpt(const model::Run& run, const analysis::Filter& filter, std::optional<analysis::Metric> metric);

  const model::Run& run() const { return selection_.run(); }
  const analysis::Selection& selection() const { return selection_; }
  const std::optional<analysis::Metric>& metric() const { return metric_; }
  // That of the metric, or else of the run's default one. Throws as the constructor does.
  analysis::Metric single_metric() const;

  // Beside the selected tracks, it has the queues of their work, and the processes of all these.
  bool has_track(model::TrackId track) const;
  bool has_span(model::SpanId id) const;
  // 0 unless the excerpt has that too.
  model::SpanId cause_of(const model::Span& span) const { return has_span(span.cause) ? span.cause : 0; }

  // In the order of their ids.
  void for_each_span(const analysis::SpanVisitor& visit) const;
  // Also the calls and regions that were running when the chosen time began. They start with it, and have no
  // links.
  void for_each_timeline_span(const analysis::SpanVisitor& visit) const;
  void for_each_sample(const SampleVisitor& visit) const;
  // Without the samples of wall_time that only repeat what spans say.
  void for_each_timeline_sample(const SampleVisitor& visit) const;

  int64_t unix_ns(int64_t ts) const { return model::saturating_sum(run().segments.origin_unix_ns(), ts); }

  // For the user, once the export has succeeded: what the format could not hold.
  void note(std::string text) { notes_.push_back(std::move(text)); }
  // "<fate>: <count> <nouns>", unless the count is 0.
  void note_count(uint64_t count, std::string_view noun, std::string_view fate);
  void note_instructions();
  // Samples that have no time are in no part of the run.
  void note_totals_cut_away();
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void select_spans() const;

  analysis::Selection selection_;
  std::optional<analysis::Metric> metric_;
  bool has_all_spans_ = false;
  model::SpanId end_of_spans_ = 1;
  // Both are made on first use, which the exports of profiles never come to.
  mutable std::vector<bool> spans_;
  mutable std::vector<bool> tracks_;
  std::vector<std::string> notes_;
};

// When the span ends, which is not before it starts.
inline int64_t end_of(const model::Span& span) {
  return model::saturating_sum(span.ts, std::max<int64_t>(span.duration, 0));
}

inline analysis::Value number_of(const model::SpanValue& value) {
  return value.fraction == 0 ? analysis::Value(value.value) : analysis::Value(value.number());
}

}  // namespace wavelens::exporters
