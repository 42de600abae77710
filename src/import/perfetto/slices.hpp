// From the slices of one Perfetto trace to spans.
#pragma once

#include <map>
#include <vector>

#include "base/recent_map.hpp"
#include "import/perfetto/gpu_work.hpp"
#include "import/perfetto/tracks.hpp"

namespace wavelens::importers::pftrace {

// Perfetto pairs beginnings and ends in order of time, which goes wrong where slices overlap, as kernels do.
// AMD's tools and ours write a slice's end right after its content, so theirs are paired in the file's order.
class Slices {
 public:
  static constexpr size_t kMostOpen = 1 << 20;

  Slices(Tracks& tracks, GpuWork& gpu_work, Trace& trace)
      : tracks_(tracks), gpu_work_(gpu_work), trace_(trace) {}

  // Its categories, annotations and flows are then taken as they are.
  void set_written_by_wavelens(bool is_own) { is_own_ = is_own; }
  bool is_written_by_wavelens() const { return is_own_; }

  // A beginning, an end or an instant. Throws Damage beyond kMostOpen.
  void add(uint32_t sequence, const TrackEvent& event);
  void finish();

 private:
  static constexpr size_t kFlowsKept = 1 << 18;

  enum class Pairing { kByFile, kByTime, kSampled };
  struct Open {
    Pairing pairing = Pairing::kByFile;
    Span span;
    std::vector<Value> values;
  };
  // The latest slice that was read of a flow.
  struct FlowStep {
    uint64_t link_out = 0;
    uint64_t link_in = 0;
    int64_t time = 0;
  };
  // ROCm Systems Profiler writes a sample as one slice for each frame, all with the same times.
  struct SampledPath {
    TrackId thread = 0;
    int64_t start = 0;
    int64_t end = 0;
    StackId stack = 0;
  };

  Open open(const TrackEvent& event);
  void close(std::vector<Open>& open, const TrackEvent& end);
  void describe_own(const TrackEvent& event, Open& slice);
  void describe_foreign(const TrackEvent& event, Open& slice);
  void add_values(const TrackEvent& event, std::vector<Value>& values) const;
  void follow_flows(const TrackEvent& event, Span& span);
  void add_sampled_frame(const TrackEvent& event);
  void add_sample(SampledPath& path);

  Tracks& tracks_;
  GpuWork& gpu_work_;
  Trace& trace_;
  bool is_own_ = false;
  std::map<std::pair<uint32_t, uint64_t>, std::vector<Open>> open_;  // by sequence and track
  size_t open_count_ = 0;
  std::map<uint64_t, SampledPath> sampled_;  // by track
  RecentMap<FlowStep> flows_{kFlowsKept};
  uint64_t last_link_ = 0;
};

}  // namespace wavelens::importers::pftrace
