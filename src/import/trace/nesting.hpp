#pragma once

#include <tsl/robin_map.h>

#include <vector>

#include "base/recent_map.hpp"
#include "import/trace/stream_writer.hpp"
#include "import/trace/trace.hpp"

namespace wavelens::importers {

// Takes one process's events in order of time. It pairs beginnings with ends, gives calls their paths and
// their wall time, and binds links to spans.
class Nesting {
 public:
  // A link is forgotten once this many others have come since it was last used.
  static constexpr size_t kLinksKept = 1 << 18;

  Nesting(Trace& trace, StreamWriter& writer);

  void add(const Event& event);
  void finish();

 private:
  static constexpr int64_t kUntilItsEnd = INT64_MAX;

  struct Open {
    Event event;
    int64_t end = kUntilItsEnd;
    StackId path = 0;  // of the innermost call, which may be this
    ValuePlace end_values;
  };
  struct Lane {
    std::vector<Open> open;
    std::vector<size_t> beginnings;  // the places in `open` that wait for an end
    int64_t charged_until = 0;
    uint64_t link_for_next = 0;
  };

  void open(Lane& lane, Event event);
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
};

}  // namespace wavelens::importers
