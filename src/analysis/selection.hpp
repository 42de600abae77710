#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/run.hpp"

namespace wavelens::analysis {

// An event passes if it matches one entry of every list that is not empty.
struct Filter {
  std::vector<std::string> processes;  // pids or whole names
  std::vector<std::string> threads;    // tids or whole names
  std::vector<std::string> names;      // part of the name of a GPU call, or of anything on its call path
  model::TimeRange time = model::TimeRange::all();  // when it starts; see Selection::part_of
  bool has_own_threads = true;                      // those that wavelens starts in the program
  std::vector<model::TrackId> tracks;               // a process's stands for that track alone
  std::vector<model::Range<int64_t>> ranks;

  bool operator==(const Filter&) const = default;
  bool keeps_all_tracks() const {
    return processes.empty() && threads.empty() && tracks.empty() && ranks.empty();
  }
  bool keeps_all_tracks_and_times() const {
    return keeps_all_tracks() && time == model::TimeRange::all() && has_own_threads;
  }
};

// What is known of a span beyond its row.
class SpanValues {
 public:
  SpanValues(const model::Run& run, const model::Segment& segment, model::SpanId id)
      : run_(run), segment_(segment), id_(id) {}

  model::SpanId id() const { return id_; }
  std::span<const model::SpanValue> all() const;
  std::optional<int64_t> find(std::string_view name) const;

 private:
  const model::Run& run_;
  const model::Segment& segment_;
  model::SpanId id_;
};

using SpanVisitor = std::function<void(const model::Span&, const SpanValues&)>;

// The part of a run that passes a filter. GPU work belongs both to its queue and to the thread that launched
// it.
class Selection {
 public:
  // Throws Error if an entry of the filter matches nothing in the run, which must outlive the selection.
  Selection(const model::Run& run, Filter filter);

  const model::Run& run() const { return run_; }
  const Filter& filter() const { return filter_; }

  // Unless the filter names threads, which may be ours.
  Selection without_own_threads() const;

  bool has_track(model::TrackId track) const { return track != model::kNoTrack && tracks_[track]; }
  bool has_stack(model::StackId stack) const { return filter_.names.empty() || stacks_[stack]; }
  bool has_name(model::StringId name) const;  // false if the filter has no names

  // A sample of time off the CPU, or of an imported trace, stands for the stretch that ends with it, and is
  // cut to the selected time. Any other is in that time or not. One with no time is only in the whole run.
  std::optional<model::Sample> part_of(model::Sample sample) const;
  // When the samples that have such a part can have been taken.
  model::TimeRange sample_times() const;

  // Each reads the segments that may hold such events. With no metric, the samples of all are visited.
  void for_each_sample(std::optional<model::MetricId> metric,
                       const std::function<void(const model::Sample&)>& visit) const;
  void for_each_span(std::string_view category, const SpanVisitor& visit) const;
  void for_each_span_among(std::span<const std::string_view> categories, const SpanVisitor& visit) const;
  // From the last that was stored to the first.
  void for_each_span_backwards(std::string_view category, const SpanVisitor& visit) const;
  // Those of one track and name come in order of time. Names in the filter do not apply.
  void for_each_counter(const std::function<void(const model::Counter&)>& visit) const;
  void for_each_gpu_work(const SpanVisitor& visit) const;

 private:
  void for_each_segment(const char* task, model::TimeRange times,
                        const std::function<bool(const model::SegmentInfo&)>& may_hold,
                        const std::function<void(const model::Segment&, model::SpanId first_span)>& visit,
                        bool is_backwards = false) const;
  void visit_spans(std::span<const std::string_view> categories, const SpanVisitor& visit,
                   bool is_backwards) const;
  void select_tracks();
  void keep_listed_tracks();
  void keep_listed_ranks();
  void select_names();
  bool has_kernel(model::StringId name) const;

  const model::Run& run_;
  Filter filter_;
  std::vector<bool> tracks_;
  std::vector<bool> functions_;
  std::vector<bool> stacks_;
  std::vector<bool> is_stretch_;  // by metric
};

}  // namespace wavelens::analysis
