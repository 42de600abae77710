#pragma once

#include <map>
#include <tuple>

#include "import/amd/process_tracks.hpp"

namespace wavelens::importers::amd {

// Turns one process's PC samples into samples on its kernels' lines, and sums them by instruction.
class PcSamples {
 public:
  PcSamples(Trace& trace, ProcessId process, ProcessTracks& tracks)
      : trace_(trace), process_(process), tracks_(tracks) {}

  // All come before the first sample.
  void add_dispatch(int64_t id, StringId kernel, TrackId queue);
  void add(const PcSample& sample);
  void finish();

 private:
  struct Launched {
    StringId function = 0;
    TrackId track = 0;
  };
  // Code object, offset, text, and the path, which holds the kernel and the line.
  using Place = std::tuple<StringId, int64_t, StringId, StackId>;
  struct Sums {
    Frame frame;
    std::map<StringId, int64_t> by_metric;
  };

  Trace& trace_;
  ProcessId process_;
  ProcessTracks& tracks_;
  std::map<StringId, StringId> demangled_;
  std::map<int64_t, Launched> dispatches_;
  std::map<Place, Sums> instructions_;
  uint64_t without_kernel_ = 0;
};

}  // namespace wavelens::importers::amd
