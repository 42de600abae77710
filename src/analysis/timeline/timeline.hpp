// A run's events by lane and time, in a mapped file, so that drawing any stretch costs the same.
#pragma once

#include <string>
#include <vector>

#include "analysis/timeline/strip.hpp"
#include "base/index_file.hpp"
#include "format/metrics.hpp"
#include "model/run.hpp"

namespace wavelens::analysis::timeline {

using LaneId = uint32_t;

// The last row takes all spans that fit in no other, so only there may they overlap.
constexpr size_t kMostRows = 256;

enum class LaneKind : uint8_t { kSpans, kStacks, kCounter };
enum class ThreadState : uint8_t { kRunning, kWaiting, kRunnable };
constexpr size_t kThreadStates = 3;

inline std::optional<ThreadState> state_of(std::string_view metric) {
  if (metric == format::kCpuTime || metric == format::metric::kTraceTime) return ThreadState::kRunning;
  if (metric == format::metric::kWaitTime) return ThreadState::kWaiting;
  if (metric == format::metric::kRunnableTime) return ThreadState::kRunnable;
  return std::nullopt;
}

struct Lane {
  model::TrackId track = 0;
  LaneKind kind = LaneKind::kSpans;
  std::string name;
  std::vector<StripPlace> strips;  // by row, or by ThreadState, or a counter's one
  uint32_t depth = 0;              // rows, or frames
  int64_t count = 0;               // of events
  int64_t busy = 0;                // CPU time, or the time that spans cover
  // Of a counter.
  std::string unit;
  double min = 0;
  double max = 0;

  void transfer(auto& archive) { archive(track, kind, name, strips, depth, count, busy, unit, min, max); }
};

// Spans with one category and name.
struct SpanKind {
  model::StringId category = 0;
  model::StringId name = 0;
  int64_t count = 0;
  int64_t total = 0;
  model::TimeRange durations;

  void add(int64_t duration) {
    ++count;
    model::add_to(total, duration);
    durations.include(duration);
  }
};

// Each span is tagged with its track.
struct Link {
  int64_t effect_ts = 0;
  int64_t cause_ts = 0;
  TaggedSpan effect;
  TaggedSpan cause;

  bool operator<(const Link& other) const {
    return effect_ts != other.effect_ts ? effect_ts < other.effect_ts : effect.bits < other.effect.bits;
  }
};

// The part that is held in memory.
struct Contents {
  Interval times;           // no item starts before it or ends after it
  std::vector<Lane> lanes;  // by track
  std::vector<SpanKind> kinds;
  StripPlace links;  // in order, with no tree
  // The mean number of busy processors and GPU queues, in equal parts of `times`.
  std::vector<double> cpu;
  std::vector<double> gpu;

  void transfer(auto& archive) { archive(times, lanes, kinds, links, cpu, gpu); }
};

// For any thread. What comes from the file has no checksum, so it is checked as it is used, and Error thrown.
class Timeline : public Contents {
 public:
  Timeline() = default;
  Timeline(Contents contents, Mapping file) : Contents(std::move(contents)), file_(std::move(file)) {}

  template <class Block>
  Strip<Block> strip(StripPlace place) const {
    return {file_.bytes().data(), place, times};
  }
  std::span<const Link> all_links() const {
    return {reinterpret_cast<const Link*>(file_.bytes().data() + links.offset), links.count};
  }
  size_t kind_place(TaggedSpan span) const {
    if (span.id() == 0 || span.tag() >= kinds.size()) refuse_damaged_index();
    return span.tag();
  }
  const SpanKind& kind_of(TaggedSpan span) const { return kinds[kind_place(span)]; }

 private:
  Mapping file_;
};

inline model::StackId checked_stack(const model::Run& run, model::StackId stack) {
  if (stack == 0 || stack >= run.paths.nodes.size()) refuse_damaged_index();
  return stack;
}

inline model::StackId checked_stack(const model::Run& run, const Item& samples) {
  return checked_stack(run, LinkedStack::of(samples).stack);
}

// Where the index has the span.
inline Interval times_of(const model::Span& span) {
  const Interval times = interval_of(span);
  return {std::clamp(times.start, -kFurthestTime, kFurthestTime),
          std::clamp(times.end, -kFurthestTime, kFurthestTime)};
}

}  // namespace wavelens::analysis::timeline
