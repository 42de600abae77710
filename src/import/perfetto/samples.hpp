// The two kinds of packet that hold sampled call stacks.
#pragma once

#include <map>
#include <optional>

#include "import/perfetto/sequence.hpp"
#include "import/perfetto/tracks.hpp"

namespace wavelens::importers::pftrace {

// Both throw Malformed.
class Samples {
 public:
  Samples(Tracks& tracks, Trace& trace) : tracks_(tracks), trace_(trace) {}

  // In our own traces, the id of a task that is no thread is the uuid of its track.
  void add_stack_sample(std::string_view message, Sequence& sequence, std::optional<int64_t> time,
                        bool is_own);
  void add_perf_sample(std::string_view message, Sequence& sequence, std::optional<int64_t> time);

 private:
  struct Sample {
    TrackId track = 0;
    std::optional<int64_t> time;
    StackId stack = 0;
  };

  TrackId track_of(std::string_view task, const Sequence& sequence, bool is_own);
  // With no descriptor of its metric, the sample is just counted.
  void add(const Sample& sample, std::string_view metric = {}, uint64_t weight = 1);

  Tracks& tracks_;
  Trace& trace_;
  std::map<std::pair<ProcessId, uint64_t>, TrackId> async_tracks_;
};

}  // namespace wavelens::importers::pftrace
