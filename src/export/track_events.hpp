// For formats that want each track's events in order of time, with beginnings and ends apart.
#pragma once

#include <memory>
#include <span>

#include "export/excerpt.hpp"

namespace wavelens::exporters {

struct TrackEvent {
  enum class Kind : uint8_t { kEffect, kSpan, kSample, kCounter };  // the first is never visited

  int64_t ts = 0;
  int64_t end = 0;     // of a span
  int64_t serial = 0;  // a span's id
  int64_t amount = 0;  // a span's bytes, a sample's value, or the bits of a counter's
  model::SpanId cause = 0;
  uint64_t first_value = 0;
  uint32_t value_count = 0;
  model::StringId category = 0;
  uint32_t name = 0;  // or a sample's metric
  model::StackId stack = 0;
  Kind kind = Kind::kSpan;
  bool precedes_cause = false;  // or starts with it

  bool operator<(const TrackEvent& other) const;
};

// Sorts in bounded memory, with temporary files. Samples that have no time come first.
class TrackEvents {
 public:
  using Visitor = std::function<void(const TrackEvent&, std::span<const model::SpanId> effects)>;

  explicit TrackEvents(const Excerpt& excerpt);
  TrackEvents(const TrackEvents&) = delete;
  TrackEvents& operator=(const TrackEvents&) = delete;
  ~TrackEvents();

  // Shows progress through all tracks.
  void for_each(model::TrackId track, const Visitor& visit);
  std::span<const model::SpanValue> values_of(const TrackEvent& span) const;

  bool has_spans() const { return has_spans_; }
  model::TimeRange times() const { return times_; }  // from the first start to the last end
  // The time of day, for a format that has no negative times. A run that has some is moved to start at 0.
  uint64_t unsigned_ns(int64_t ts) const { return static_cast<uint64_t>(ts) + origin_; }

 private:
  struct Store;

  void add(model::TrackId track, const TrackEvent& event);
  void add_spans(const Excerpt& excerpt);

  std::unique_ptr<Store> store_;
  bool has_spans_ = false;
  model::TimeRange times_;
  uint64_t origin_ = 0;
};

}  // namespace wavelens::exporters
