// The events of one batch, with the ids and times of the whole run.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "format/vocabulary.hpp"
#include "model/call_paths.hpp"
#include "model/clock_shift.hpp"
#include "model/numbers.hpp"

namespace wavelens::model {

using TrackId = uint32_t;
using MetricId = uint32_t;
using SpanId = int64_t;  // 0 is no span

constexpr TrackId kNoTrack = UINT32_MAX;

// The time of a sample that is a total over the whole run.
constexpr int64_t kNoTime = INT64_MIN;

struct Sample {
  int64_t ts = 0;
  int64_t value = 0;
  TrackId track = 0;
  MetricId metric = 0;
  StackId stack = 0;  // never 0
};

struct Span {
  int64_t ts = 0;
  int64_t duration = 0;
  int64_t bytes = -1;  // -1 where it does not apply
  uint64_t link_out = 0;
  uint64_t link_in = 0;
  SpanId cause = 0;
  TrackId cause_track = kNoTrack;
  TrackId track = 0;
  StringId category = 0;
  StringId name = 0;
  StackId stack = 0;
  bool inherits_stack = false;  // from its cause
};

struct SpanValue {
  SpanId span = 0;
  int64_t value = 0;
  double fraction = 0;
  StringId name = 0;

  double number() const { return static_cast<double>(value) + fraction; }
};

struct Counter {
  int64_t ts = 0;
  double value = 0;
  TrackId track = 0;
  StringId name = 0;
};

// Ties one end of a message or a collective to the end, in another stream, that it could have waited for.
struct Match {
  enum class Kind : uint32_t {
    kSend,        // the other is its receive
    kReceive,     // the other is its send
    kCollective,  // the other is the last entry before this one left
  };

  SpanId span = 0;
  SpanId other = 0;
  int64_t other_ts = 0;
  int64_t waited = 0;  // for the other to begin. Of the ends that one call waits for, only the last has any.
  TrackId other_track = 0;
  StackId other_stack = 0;
  Kind kind = Kind::kSend;
};

// Where in its recording a batch is.
struct ChunkPlace {
  std::string file;  // without its directory
  uint64_t offset = 0;
};

// What stays in memory of a segment: enough to skip it, or to read it again.
struct SegmentInfo {
  std::function<format::Batch()> read;
  uint32_t stream = 0;  // the segments of a stream are adjacent and in order
  SpanId first_span = 1;
  ChunkPlace place;

  size_t sample_count = 0;
  size_t span_count = 0;
  size_t span_value_count = 0;
  size_t counter_count = 0;
  size_t gpu_work_count = 0;
  size_t end_count = 0;  // of messages and collectives
  TimeRange times;       // when its events start
  Range<uint64_t> links_out;
  Range<uint64_t> links_in;
  ClockShift shift;

  // The run's ids, by the batch's. Events on a track of an unknown kind, kNoTrack here, are left out.
  std::vector<TrackId> tracks;
  std::vector<MetricId> metrics;
  std::vector<StringId> strings;
  std::vector<StackId> stacks;  // only those that stacks_in_use() lists
  // Takes the place of `stacks` in an unpacked run, as they are most of what grows with its length.
  std::function<std::vector<StackId>()> read_stacks;
  std::function<std::vector<Match>()> read_matches;  // by span; only where it has ends

  // Samples that have no time belong only to the whole run.
  bool may_have_times(TimeRange range) const { return range == TimeRange::all() || times.overlaps(range); }
};

// The nodes at which a sample, span or instruction of the batch ends, in rising order.
std::vector<format::StackId> stacks_in_use(const format::Batch& batch);

class Segment {
 public:
  // Throws Error unless the batch has the tables that `info` describes.
  Segment(const SegmentInfo& info, const format::Batch& batch, int64_t origin_unix_ns);

  // Each gives indexes of rows. The order that it searches is made on first use.
  std::span<const uint32_t> samples_in(TimeRange range) const;
  std::span<const uint32_t> spans_in(TimeRange range) const;
  std::span<const uint32_t> counters_in(TimeRange range) const;
  std::span<const uint32_t> spans_with_link_out(uint64_t key) const;
  std::span<const uint32_t> spans_with_link_in(uint64_t key) const;

  const Match* match_of(SpanId span) const;  // null if it has none

  std::vector<Sample> samples;
  std::vector<Span> spans;             // their ids count up from SegmentInfo::first_span
  std::vector<SpanValue> span_values;  // by span
  std::vector<Counter> counters;
  std::vector<Match> matches;  // by span. The other end of a receive or a collective is also its cause.

 private:
  void add_matches(const SegmentInfo& info);

  mutable std::vector<uint32_t> samples_by_time_;
  mutable std::vector<uint32_t> spans_by_time_;
  mutable std::vector<uint32_t> counters_by_time_;
  mutable std::vector<uint32_t> spans_by_link_out_;
  mutable std::vector<uint32_t> spans_by_link_in_;
};

}  // namespace wavelens::model
