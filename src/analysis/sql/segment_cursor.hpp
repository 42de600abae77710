#pragma once

#include <memory>
#include <optional>
#include <span>

#include "analysis/sql/virtual_table.hpp"
#include "model/run.hpp"

namespace wavelens::analysis::sql {

// Walks the rows of one of the segments' tables, and loads only the segments that the hints leave open.
class SegmentCursor : public Cursor {
 public:
  explicit SegmentCursor(const model::Run& run) : run_(run) {}

  void start(const std::vector<Hint>& hints) final;
  bool next() final;
  int64_t row_id() const final { return static_cast<int64_t>(index_ << 32 | row_); }

 protected:
  // Some of a segment's rows: those from `begin` up to `end`, or else those that `order` lists there.
  struct Rows {
    Rows(size_t first, size_t limit) : begin(first), end(limit) {}
    Rows(std::span<const uint32_t> indexes) : end(indexes.size()), order(indexes) {}

    size_t begin = 0;
    size_t end = 0;
    std::span<const uint32_t> order;
  };

  // Called by start(), which has opened all segments to the walk.
  virtual void prepare() = 0;
  virtual bool may_match(const model::SegmentInfo& info) const = 0;
  virtual Rows candidates() const = 0;
  virtual bool matches() const = 0;

  const model::Run& run() const { return run_; }
  const Hint& hint(size_t column) const { return (*hints_)[column]; }
  const model::SegmentInfo& info() const { return run_.segments.infos()[index_]; }
  const model::Segment& segment() const { return *segment_; }
  size_t row() const { return row_; }

  // Narrows the walk to the segments that hold these spans, and gives the current segment's share of them.
  void walk_only_spans(model::Range<model::SpanId> ids);
  Rows rows_of_spans(model::Range<model::SpanId> ids) const;

  // The string that the hint demands, if it demands one. One that the run lacks gets an id that no row has.
  std::optional<model::StringId> wanted_string(size_t column) const;

  // For the columns track, pid, tid and rank, which stand together from `first_column`.
  bool track_matches(model::TrackId track, size_t first_column) const;
  bool any_track_matches(const model::SegmentInfo& info, size_t first_column) const;
  Value track_value(model::TrackId track, size_t offset) const;

 private:
  const model::Run& run_;
  const std::vector<Hint>* hints_ = nullptr;
  size_t next_index_ = 0;
  size_t end_index_ = 0;
  size_t index_ = 0;
  std::shared_ptr<const model::Segment> segment_;
  Rows rows_{0, 0};  // those still to come
  size_t row_ = 0;
};

}  // namespace wavelens::analysis::sql
