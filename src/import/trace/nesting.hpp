#pragma once

#include <tsl/robin_map.h>

#include <vector>

#include "base/recent_map.hpp"
#include "import/trace/stream_writer.hpp"
#include "import/trace/trace.hpp"

namespace wavelens::importers {

// Takes one process's events in order of time. It pairs beginnings with ends, gives calls their paths and
// their wall time, and binds links to spans.
//
// Spans may cross: a PyTorch region begins inside __enter__ and ends inside __exit__. So time goes to the
// path of the calls that are running, and a span's own path has only those that hold all of it.
class Nesting {
 public:
  // A link is forgotten once this many others have come since it was last used.
  static constexpr size_t kLinksKept = 1 << 18;

  // A span that outlasts one further out than this is not nested, which bounds the work for each.
  static constexpr size_t kMostCrossed = 32;

  Nesting(Trace& trace, StreamWriter& writer);

  void add(const Event& event);
  void finish();

  // The start and length of the first GPU work, or else of the first span.
  std::optional<std::pair<int64_t, int64_t>> first_span() const { return first_span_; }

 private:
  static constexpr int64_t kUntilItsEnd = INT64_MAX;

  struct Open {
    Event event;
    int64_t end = kUntilItsEnd;
    // Of this and those round it:
    int64_t earliest_end = kUntilItsEnd;
    StackId path = 0;
    ValuePlace end_values;
  };
  struct Lane {
    std::vector<Open> open;
    size_t beginnings = 0;  // that wait for an end
    int64_t charged_until = 0;
    uint64_t link_for_next = 0;
  };

  void open(Lane& lane, Event event);
  std::optional<StackId> path_round(const Lane& lane, int64_t end);
  void restack(Lane& lane, size_t from);
  void write(const Open& closed);
  void close(Lane& lane, const Event& end);
  void bind(Lane& lane, const Event& link);
  void close_those_before(Lane& lane, int64_t time);
  void charge(Lane& lane, int64_t until);
  void set_link_out(Event& span, uint64_t link);
  uint64_t key_of(uint64_t link);
  void make_room();

  Trace& trace_;
  StreamWriter& writer_;
  MetricId wall_time_;
  tsl::robin_map<TrackId, Lane> lanes_;
  // The model looks for a cause among the segments whose keys are near, so links are numbered as they come.
  RecentMap<uint64_t> keys_{kLinksKept};
  uint64_t last_key_ = 0;
  int64_t last_time_ = kWholeRun;
  uint64_t stray_ends_ = 0;
  uint64_t tangled_calls_ = 0;
  std::optional<std::pair<int64_t, int64_t>> first_span_;
  bool has_gpu_work_ = false;
};

}  // namespace wavelens::importers
