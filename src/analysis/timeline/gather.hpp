// The first step in making the index: one pass over the events, which deals them out to lanes.
#pragma once

#include "analysis/timeline/timeline.hpp"
#include "base/sorter.hpp"

namespace wavelens::analysis::timeline {

// How busy something was, in equal parts of a run.
class LoadProfile {
 public:
  explicit LoadProfile(Interval times);

  void add(Interval busy);  // which must lie within the run
  const std::vector<double>& means() const { return means_; }

 private:
  int64_t start_;
  std::vector<double> means_;
  double parts_per_ns_;
};

struct GatheredLane {
  Lane lane;  // with no strips yet
  size_t rank = 0;
  size_t list = 0;  // in Gathered::items
};

// A span's item is final. A sample's is a Stamp's. A reading's `end` falls from each to the next, which keeps
// those of one instant in order.
struct Gathered {
  Interval times;
  Sorter<Item> items;
  Sorter<Link> links;  // one list
  LoadProfile cpu;
  std::vector<GatheredLane> lanes;
  std::vector<SpanKind> kinds;
  std::vector<int64_t> last_readings;  // when, by track; a process's is that of any of its tracks
};

Gathered gather(const model::Run& run, IndexFile& spill, size_t most_held);

}  // namespace wavelens::analysis::timeline
