#include "analysis/timeline/frames.hpp"

namespace wavelens::analysis::timeline {
namespace {

class FrameMeasurer {
 public:
  FrameMeasurer(const model::Run& run, const Timeline& timeline, const Lane& lane, const SeenFrame& frame)
      : run_(run), frame_(frame) {
    for (const StripPlace place : lane.strips) strips_.push_back(timeline.strip<SampleBlock>(place));
  }

  Interval extent() const {
    Interval starts{INT64_MAX, INT64_MIN};
    for (const Strip<SampleBlock>& strip : strips_) {
      if (const Item* first = outermost(strip, false)) starts.start = std::min(starts.start, first->ts);
      if (const Item* last = outermost(strip, true)) starts.end = std::max(starts.end, last->ts + 1);
    }
    const Interval found{starts.start == INT64_MAX ? frame_.times.start : entry_before(starts.start + 1),
                         starts.end == INT64_MIN ? frame_.times.end : end_before(entry_from(starts.end))};
    return found.start < found.end ? found : frame_.times;
  }

 private:
  // A coarse tile draws a frame a little beyond its samples.
  const Item* outermost(const Strip<SampleBlock>& strip, bool is_last) const {
    constexpr size_t kMostRead = 1 << 14;
    size_t first = strip.first_from(frame_.times.start);
    if (first > 0 && strip[first - 1].end > frame_.times.start) --first;
    const size_t end = strip.first_from(frame_.times.end);
    for (size_t done = 0; first + done < end && done < kMostRead; ++done) {
      const Item& item = strip[is_last ? end - 1 - done : first + done];
      if (shared_functions(run_.paths, checked_stack(run_, item), frame_.stack) > frame_.depth) return &item;
    }
    return nullptr;
  }

  // An entry is an item that does not go on with the frame that the one before had at this depth.
  const Item* nearest_entry(const Strip<SampleBlock>& strip, int64_t ts, bool is_backwards) const {
    return strip.nearest(strip.first_from(ts), is_backwards,
                         [&](const SampleBlock& block) { return block.least_shared <= frame_.depth; });
  }

  int64_t entry_before(int64_t ts) const {
    int64_t latest = -kFurthestTime;
    for (const Strip<SampleBlock>& strip : strips_) {
      if (const Item* entry = nearest_entry(strip, ts, true)) latest = std::max(latest, entry->ts);
    }
    return latest;
  }

  int64_t entry_from(int64_t ts) const {
    int64_t earliest = INT64_MAX;
    for (const Strip<SampleBlock>& strip : strips_) {
      if (const Item* entry = nearest_entry(strip, ts, false)) earliest = std::min(earliest, entry->ts);
    }
    return earliest;
  }

  int64_t end_before(int64_t ts) const {
    int64_t latest = -kFurthestTime;
    for (const Strip<SampleBlock>& strip : strips_) {
      if (const size_t place = strip.first_from(ts); place > 0)
        latest = std::max(latest, strip[place - 1].end);
    }
    return latest;
  }

  const model::Run& run_;
  const SeenFrame& frame_;
  std::vector<Strip<SampleBlock>> strips_;
};

}  // namespace

uint32_t shared_functions(const model::CallPaths& paths, model::StackId a, model::StackId b) {
  const std::vector<model::PathNode>& nodes = paths.nodes;
  while (nodes[a].length > nodes[b].length) a = nodes[a].parent;
  while (nodes[b].length > nodes[a].length) b = nodes[b].parent;
  uint32_t shared = nodes[a].length;
  for (; a != b; a = nodes[a].parent, b = nodes[b].parent) {
    if (paths.frames[nodes[a].frame].function != paths.frames[nodes[b].frame].function)
      shared = nodes[a].length - 1;
  }
  return shared;
}

Interval frame_extent(const model::Run& run, const Timeline& timeline, const Lane& lane,
                      const SeenFrame& frame) {
  return FrameMeasurer(run, timeline, lane, frame).extent();
}

}  // namespace wavelens::analysis::timeline
