#include "analysis/sql/segment_cursor.hpp"

#include <algorithm>

namespace wavelens::analysis::sql {

void SegmentCursor::start(const std::vector<Hint>& hints) {
  hints_ = &hints;
  next_index_ = 0;
  end_index_ = run_.segments.infos().size();
  rows_ = {0, 0};
  prepare();
}

bool SegmentCursor::next() {
  while (true) {
    while (rows_.begin < rows_.end) {
      row_ = rows_.order.empty() ? rows_.begin : rows_.order[rows_.begin];
      ++rows_.begin;
      if (matches()) return true;
    }
    while (next_index_ < end_index_ && !may_match(run_.segments.infos()[next_index_])) ++next_index_;
    if (next_index_ >= end_index_) return false;
    if (!segment_ || index_ != next_index_) segment_ = run_.segments.load(next_index_);
    index_ = next_index_++;
    rows_ = candidates();
  }
}

void SegmentCursor::walk_only_spans(model::Range<model::SpanId> ids) {
  next_index_ = run_.segments.index_of_span(ids.low);
  end_index_ = std::min(end_index_, run_.segments.index_of_span(ids.high) + 1);
}

SegmentCursor::Rows SegmentCursor::rows_of_spans(model::Range<model::SpanId> ids) const {
  const model::SpanId first = info().first_span;
  const model::SpanId last = first + static_cast<model::SpanId>(info().span_count) - 1;
  if (!ids.overlaps({first, last})) return {0, 0};
  return {static_cast<size_t>(std::max(ids.low, first) - first),
          static_cast<size_t>(std::min(ids.high, last) - first + 1)};
}

std::optional<model::StringId> SegmentCursor::wanted_string(size_t column) const {
  const std::optional<std::string>& text = hint(column).text;
  if (!text) return std::nullopt;
  return run_.strings.find(*text).value_or(UINT32_MAX);
}

bool SegmentCursor::track_matches(model::TrackId track, size_t first_column) const {
  return hint(first_column).range.contains(track) &&
         hint(first_column + 1).range.contains(run_.process_of(track).pid) &&
         hint(first_column + 2).range.contains(run_.tracks[track].tid) &&
         hint(first_column + 3).range.contains(run_.process_of(track).rank);
}

bool SegmentCursor::any_track_matches(const model::SegmentInfo& info, size_t first_column) const {
  return std::any_of(info.tracks.begin(), info.tracks.end(), [&](model::TrackId track) {
    return track != model::kNoTrack && track_matches(track, first_column);
  });
}

Value SegmentCursor::track_value(model::TrackId track, size_t offset) const {
  switch (offset) {
    case 0:
      return int64_t{track};
    case 1:
      return at_least(1, run_.process_of(track).pid);
    case 2:
      return at_least(1, run_.tracks[track].tid);
    default:
      return at_least(0, run_.process_of(track).rank);
  }
}

}  // namespace wavelens::analysis::sql
