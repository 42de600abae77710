#pragma once

#include <list>
#include <memory>
#include <vector>

#include "model/segment.hpp"

namespace wavelens::model {

// The events of a run. They stay in their files, and only the segments that were used last are in memory, so
// a long recording needs no more than a short one. Not for several threads at once.
class SegmentStore {
 public:
  static constexpr size_t kDefaultCacheBytes = size_t{96} << 20;

  SegmentStore() = default;
  SegmentStore(std::vector<SegmentInfo> infos, int64_t origin_unix_ns,
               size_t cache_bytes = kDefaultCacheBytes);

  const std::vector<SegmentInfo>& infos() const { return infos_; }
  int64_t origin_unix_ns() const { return origin_unix_ns_; }

  // With its spans linked to their causes. Throws Error if the file has changed or gone.
  std::shared_ptr<const Segment> load(size_t index) const;

  // The segment that holds the span, or failing that the first one after it.
  size_t index_of_span(SpanId id) const;

 private:
  struct Slot {
    std::shared_ptr<Segment> segment;
    bool is_linked = false;
    std::list<size_t>::iterator place;  // in recently_used_, while there is a segment
  };

  std::shared_ptr<Segment> load_unlinked(size_t index) const;
  void link(size_t index, Segment& segment) const;
  void link_to(size_t cause_index, std::vector<Span*>& waiting) const;

  std::vector<SegmentInfo> infos_;
  int64_t origin_unix_ns_ = 0;
  size_t cache_bytes_ = 0;
  mutable std::vector<Slot> slots_;
  mutable std::list<size_t> recently_used_;  // the latest first
  mutable size_t cached_bytes_ = 0;
};

// Finds spans by their ids. It is fastest for neighbours.
class SpanFinder {
 public:
  explicit SpanFinder(const SegmentStore& store) : store_(store) {}

  // The span must exist. The reference lasts until the next call.
  const Span& find(SpanId id) {
    if (!segment_ || static_cast<size_t>(id - first_) >= segment_->spans.size()) {
      const size_t index = store_.index_of_span(id);
      segment_ = store_.load(index);
      first_ = store_.infos()[index].first_span;
    }
    return segment_->spans[id - first_];
  }

 private:
  const SegmentStore& store_;
  std::shared_ptr<const Segment> segment_;
  SpanId first_ = 0;
};

}  // namespace wavelens::model
