#include <algorithm>

#include "analysis/parallel/waits.hpp"
#include "analysis/sql/segment_cursor.hpp"
#include "analysis/sql/tables.hpp"

namespace wavelens::analysis::sql {
namespace {

using model::Run;
using model::SegmentInfo;

bool is_wanted(const std::optional<uint32_t>& wanted, uint32_t id) {
  return !wanted || *wanted == id;
}

class SampleCursor : public SegmentCursor {
  enum : size_t { kTs, kTrack, kPid, kTid, kRank, kMetric, kValue, kStack };
  using SegmentCursor::SegmentCursor;

  void prepare() override {
    metric_ = std::nullopt;
    if (const std::optional<std::string>& name = hint(kMetric).text)
      metric_ = run().find_metric(*name).value_or(UINT32_MAX);
  }
  bool may_match(const SegmentInfo& info) const override {
    return info.sample_count != 0 && info.may_have_times(hint(kTs).range) &&
           any_track_matches(info, kTrack) &&
           (!metric_ || std::count(info.metrics.begin(), info.metrics.end(), *metric_) != 0);
  }
  Rows candidates() const override {
    return hint(kTs).is_narrowed() ? Rows(segment().samples_in(hint(kTs).range))
                                   : Rows(0, segment().samples.size());
  }
  bool matches() const override {
    const model::Sample& sample = segment().samples[row()];
    return is_wanted(metric_, sample.metric) && hint(kStack).range.contains(sample.stack) &&
           track_matches(sample.track, kTrack);
  }
  Value value(size_t column) const override {
    const model::Sample& sample = segment().samples[row()];
    if (column == kTs) return at_least(model::kNoTime + 1, sample.ts);
    if (column == kMetric) return run().metrics[sample.metric].name;
    if (column == kValue) return sample.value;
    if (column == kStack) return int64_t{sample.stack};
    return track_value(sample.track, column - kTrack);
  }

  std::optional<model::MetricId> metric_;
};

class SpanCursor : public SegmentCursor {
  enum : size_t { kId, kTs, kDur, kTrack, kPid, kTid, kRank, kCategory, kName, kBytes, kStack };
  using SegmentCursor::SegmentCursor;

  void prepare() override {
    walk_only_spans(hint(kId).range);
    category_ = wanted_string(kCategory);
    name_ = wanted_string(kName);
  }
  bool may_match(const SegmentInfo& info) const override {
    return info.span_count != 0 && info.times.overlaps(hint(kTs).range) && any_track_matches(info, kTrack);
  }
  Rows candidates() const override {
    const bool by_time = hint(kTs).is_narrowed() && hint(kId).range.low != hint(kId).range.high;
    return by_time ? Rows(segment().spans_in(hint(kTs).range)) : rows_of_spans(hint(kId).range);
  }
  bool matches() const override {
    const model::Span& span = segment().spans[row()];
    return is_wanted(category_, span.category) && is_wanted(name_, span.name) &&
           hint(kStack).range.contains(span.stack) && track_matches(span.track, kTrack);
  }
  Value value(size_t column) const override {
    const model::Span& span = segment().spans[row()];
    if (column == kId) return info().first_span + static_cast<int64_t>(row());
    if (column == kTs) return span.ts;
    if (column == kDur) return span.duration;
    if (column == kCategory) return run().strings[span.category];
    if (column == kName) return run().strings[span.name];
    if (column == kBytes) return at_least(0, span.bytes);
    if (column == kStack) return at_least(1, span.stack);
    return track_value(span.track, column - kTrack);
  }

  std::optional<model::StringId> category_;
  std::optional<model::StringId> name_;
};

class SpanValueCursor : public SegmentCursor {
  enum : size_t { kSpan, kName, kValue };
  using SegmentCursor::SegmentCursor;

  void prepare() override {
    walk_only_spans(hint(kSpan).range);
    name_ = wanted_string(kName);
  }
  bool may_match(const SegmentInfo& info) const override { return info.span_value_count != 0; }
  Rows candidates() const override {
    const std::vector<model::SpanValue>& rows = segment().span_values;
    const auto count_while = [&](auto test) -> size_t {
      return std::partition_point(rows.begin(), rows.end(), test) - rows.begin();
    };
    return {count_while([&](const model::SpanValue& row) { return row.span < hint(kSpan).range.low; }),
            count_while([&](const model::SpanValue& row) { return row.span <= hint(kSpan).range.high; })};
  }
  bool matches() const override { return is_wanted(name_, segment().span_values[row()].name); }
  Value value(size_t column) const override {
    const model::SpanValue& entry = segment().span_values[row()];
    if (column == kName) return run().strings[entry.name];
    if (column == kSpan) return entry.span;
    return entry.fraction == 0 ? Value(entry.value) : Value(entry.number());
  }

  std::optional<model::StringId> name_;
};

// A row is a span that has a cause.
class LinkCursor : public SegmentCursor {
  enum : size_t { kFromSpan, kToSpan, kKind };
  using SegmentCursor::SegmentCursor;

  void prepare() override {
    walk_only_spans(effects_ = hint(kToSpan).range);
    key_ = std::nullopt;
    if (!hint(kFromSpan).is_narrowed() || hint(kToSpan).is_narrowed()) return;
    const model::SpanId cause = hint(kFromSpan).range.low;
    const size_t index = run().segments.index_of_span(cause);
    key_ = 0;
    if (cause < 1 || index == run().segments.infos().size()) return;
    const SegmentInfo& holder = run().segments.infos()[index];
    const std::shared_ptr<const model::Segment> segment = run().segments.load(index);
    const model::Span& span = segment->spans[cause - holder.first_span];
    key_ = span.link_out;
    stream_ = holder.stream;
    // A send knows its receive. Those who waited for an entry into a collective can be anywhere.
    const model::Match* match = segment->match_of(cause);
    if (match != nullptr && match->kind == model::Match::Kind::kSend) {
      key_ = std::nullopt;
      walk_only_spans(effects_ = {match->other, match->other});
    } else if (enters_collective(SpanValues(run(), *segment, cause))) {
      key_ = std::nullopt;
    }
  }
  bool may_match(const SegmentInfo& info) const override {
    return key_ ? info.stream == stream_ && info.links_in.contains(*key_)
                : !info.links_in.empty() || info.end_count != 0;
  }
  Rows candidates() const override {
    return key_ ? Rows(segment().spans_with_link_in(*key_)) : rows_of_spans(effects_);
  }
  bool matches() const override { return segment().spans[row()].cause != 0; }
  Value value(size_t column) const override {
    const model::Span& span = segment().spans[row()];
    const model::SpanId id = info().first_span + static_cast<int64_t>(row());
    if (column == kKind) return link_kind(run(), span, segment().match_of(id));
    return column == kFromSpan ? span.cause : id;
  }

  std::optional<uint64_t> key_;  // of the one cause that is wanted
  uint32_t stream_ = 0;
  model::Range<model::SpanId> effects_;
};

class CounterCursor : public SegmentCursor {
  enum : size_t { kTs, kTrack, kName, kValue };
  using SegmentCursor::SegmentCursor;

  void prepare() override { name_ = wanted_string(kName); }
  bool may_match(const SegmentInfo& info) const override {
    return info.counter_count != 0 && info.times.overlaps(hint(kTs).range);
  }
  Rows candidates() const override { return segment().counters_in(hint(kTs).range); }
  bool matches() const override {
    const model::Counter& counter = segment().counters[row()];
    return is_wanted(name_, counter.name) && hint(kTrack).range.contains(counter.track);
  }
  Value value(size_t column) const override {
    const model::Counter& counter = segment().counters[row()];
    if (column == kName) return run().strings[counter.name];
    if (column == kValue) return counter.value;
    return column == kTs ? counter.ts : int64_t{counter.track};
  }

  std::optional<model::StringId> name_;
};

template <class CursorType>
TableDefinition event_table(const Run& run, std::string name, size_t SegmentInfo::*count,
                            std::vector<ColumnDefinition> columns) {
  double row_count = 0;
  for (const SegmentInfo& info : run.segments.infos()) row_count += static_cast<double>(info.*count);
  return {std::move(name), std::move(columns), row_count,
          [&run] { return std::make_unique<CursorType>(run); }};
}

ColumnDefinition ordered(std::string name, double rows_per_key = 1) {
  return {std::move(name), Type::kInteger, Search::kRange, rows_per_key};
}

ColumnDefinition filtered(std::string name, Type type = Type::kInteger) {
  return {std::move(name), type, Search::kFilter};
}

}  // namespace

TableDefinition samples_table(const Run& run) {
  return event_table<SampleCursor>(run, "samples", &SegmentInfo::sample_count,
                                   {ordered("ts"),
                                    filtered("track"),
                                    filtered("pid"),
                                    filtered("tid"),
                                    filtered("rank"),
                                    filtered("metric", Type::kText),
                                    {"value"},
                                    filtered("stack")});
}

TableDefinition spans_table(const Run& run) {
  return event_table<SpanCursor>(run, "spans", &SegmentInfo::span_count,
                                 {ordered("id"),
                                  ordered("ts", 4),
                                  {"dur"},
                                  filtered("track"),
                                  filtered("pid"),
                                  filtered("tid"),
                                  filtered("rank"),
                                  filtered("category", Type::kText),
                                  filtered("name", Type::kText),
                                  {"bytes"},
                                  filtered("stack")});
}

TableDefinition span_values_table(const Run& run) {
  return event_table<SpanValueCursor>(run, "span_values", &SegmentInfo::span_value_count,
                                      {ordered("span", 8), filtered("name", Type::kText), {"value"}});
}

TableDefinition links_table(const Run& run) {
  // Finding a cause's effects means looking at every segment's range of keys, so it is the dearer direction.
  return event_table<LinkCursor>(
      run, "links", &SegmentInfo::span_count,
      {{"from_span", Type::kInteger, Search::kKey, 8}, ordered("to_span"), {"kind", Type::kText}});
}

TableDefinition counters_table(const Run& run) {
  return event_table<CounterCursor>(
      run, "counters", &SegmentInfo::counter_count,
      {ordered("ts", 4), filtered("track"), filtered("name", Type::kText), {"value", Type::kReal}});
}

}  // namespace wavelens::analysis::sql
