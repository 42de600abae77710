// What a Trace holds until it is written.
#pragma once

#include <tuple>
#include <vector>

#include "base/string_pool.hpp"
#include "format/vocabulary.hpp"

namespace wavelens::importers {

using ProcessId = uint32_t;
using TrackId = uint32_t;
using MetricId = uint32_t;
using FrameId = uint32_t;  // 0 is none
using StackId = uint32_t;  // 0 is none

struct Frame {
  format::FrameKind kind = format::FrameKind::kNative;
  StringId function = 0;
  StringId module = 0;
  StringId file = 0;
  uint32_t line = 0;
};

// A number that describes a span.
struct Value {
  StringId name = 0;
  int64_t whole = 0;
  double fraction = 0;

  static Value real(StringId name, double number);  // 0 unless it is finite
};

// Where a span's values are in the file of values.
struct ValuePlace {
  uint64_t first : 48 = 0;
  uint64_t count : 16 = 0;
};

enum class EventKind : uint8_t { kSpan, kBegin, kEnd, kLinkOut, kLinkIn, kLinkInToNext, kSample, kCounter };

// Anything with a time, in the form in which it is sorted.
struct Event {
  int64_t time = 0;
  // Among those of one time: beginnings and ends in the order of the file, spans from the longest, the rest.
  int64_t order = 0;
  int64_t amount = 0;  // a span's bytes, a sample's value, or the bits of a counter's
  uint64_t link_out = 0;
  uint64_t link_in = 0;
  ValuePlace values;
  TrackId track = 0;
  StringId category = 0;
  uint32_t name = 0;  // or a sample's metric
  FrameId frame = 0;
  StackId stack = 0;
  EventKind kind : 8 = EventKind::kSpan;
  uint32_t serial : 24 = 0;  // the last bits of its place in the files, which settles ties

  int64_t duration() const { return -order; }  // of kSpan
  bool operator<(const Event& other) const {
    return std::tuple(time, order, serial) < std::tuple(other.time, other.order, other.serial);
  }
};

struct ProcessRow {
  format::Process process;
  int64_t time_shift = 0;
  std::vector<format::Instruction> instructions;
  std::vector<TrackId> devices;
};

struct TrackRow {
  ProcessId process = 0;
  format::Track track;
};

struct Tables {
  StringPool strings;
  std::vector<ProcessRow> processes;
  std::vector<TrackRow> tracks;
  std::vector<format::Metric> metrics;
  std::vector<Frame> frames{Frame{}};
  std::vector<format::Node> nodes{format::Node{}};  // their locations are frames
};

}  // namespace wavelens::importers
