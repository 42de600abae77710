#include "model/segment.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "model/run.hpp"

namespace wavelens::model {
namespace {

// The rows whose key is in the range, found through `order`, which is made if it is still empty. Rows whose
// key is below `lowest_key` are left out of it.
template <class Row, class Key>
std::span<const uint32_t> find_rows(const std::vector<Row>& rows, Key Row::*key, Range<Key> range,
                                    std::vector<uint32_t>& order, Key lowest_key = Range<Key>::all().low) {
  if (order.empty()) {
    for (uint32_t i = 0; i < rows.size(); ++i) {
      if (rows[i].*key >= lowest_key) order.push_back(i);
    }
    const auto is_before = [&](uint32_t a, uint32_t b) { return rows[a].*key < rows[b].*key; };
    if (!std::is_sorted(order.begin(), order.end(), is_before))
      std::stable_sort(order.begin(), order.end(), is_before);
  }
  const auto first =
      std::partition_point(order.begin(), order.end(), [&](uint32_t i) { return rows[i].*key < range.low; });
  const auto last =
      std::partition_point(first, order.end(), [&](uint32_t i) { return rows[i].*key <= range.high; });
  return std::span(order).subspan(first - order.begin(), last - first);
}

std::vector<StackId> stacks_by_node(const SegmentInfo& info, const format::Batch& batch) {
  const std::vector<format::StackId> in_use = stacks_in_use(batch);
  const std::vector<StackId> ids = info.read_stacks ? info.read_stacks() : info.stacks;
  if (in_use.size() != ids.size() || batch.tracks.size() != info.tracks.size() ||
      batch.metrics.size() != info.metrics.size() || batch.strings.size() != info.strings.size()) {
    throw Error("the recording changed while it was being read", "Run the command again.");
  }
  std::vector<StackId> stacks(batch.nodes.size());
  for (size_t i = 0; i < in_use.size(); ++i) stacks[in_use[i]] = ids[i];
  return stacks;
}

}  // namespace

std::vector<format::StackId> stacks_in_use(const format::Batch& batch) {
  std::vector<uint8_t> is_used(batch.nodes.size());
  for (const format::Sample& row : batch.samples) is_used[row.stack] = 1;
  for (const format::Span& row : batch.spans) is_used[row.stack] = 1;
  for (const format::Instruction& row : batch.instructions) is_used[row.stack] = 1;
  std::vector<format::StackId> stacks;
  for (format::StackId id = 1; id < is_used.size(); ++id) {
    if (is_used[id] != 0) stacks.push_back(id);
  }
  return stacks;
}

Segment::Segment(const SegmentInfo& info, const format::Batch& batch, int64_t origin_unix_ns) {
  const std::vector<StackId> stacks = stacks_by_node(info, batch);
  const auto time = [&](uint64_t ticks) {
    return std::max(saturating_sum(info.shift.applied(batch.unix_ns(ticks)), -origin_unix_ns), kNoTime + 1);
  };
  // A device times its work by a clock of its own.
  const auto duration = [&](const format::Span& row) {
    if (info.shift.is_none() || is_gpu_work(batch.strings[row.category])) return row.duration_ns;
    return info.shift.stretched(batch.unix_ns(row.ticks), row.duration_ns);
  };

  samples.reserve(batch.samples.size());
  for (const format::Sample& row : batch.samples) {
    if (info.tracks[row.track] == kNoTrack) continue;
    const StackId stack = stacks[row.stack] == 0 ? kMissingStack : stacks[row.stack];
    const int64_t ts = row.ticks == format::kNoTicks ? kNoTime : time(row.ticks);
    samples.push_back({ts, row.value, info.tracks[row.track], info.metrics[row.metric], stack});
  }

  spans.reserve(batch.spans.size());
  std::vector<SpanId> span_ids(batch.spans.size());
  for (size_t i = 0; i < batch.spans.size(); ++i) {
    const format::Span& row = batch.spans[i];
    if (info.tracks[row.track] == kNoTrack) continue;
    span_ids[i] = info.first_span + static_cast<SpanId>(spans.size());
    spans.push_back({time(row.ticks), duration(row), row.bytes, row.link_out, row.link_in, 0, kNoTrack,
                     info.tracks[row.track], info.strings[row.category], info.strings[row.name],
                     stacks[row.stack]});
  }

  span_values.reserve(batch.span_values.size());
  for (const format::SpanValue& row : batch.span_values) {
    if (span_ids[row.span] != 0)
      span_values.push_back({span_ids[row.span], row.value, row.fraction, info.strings[row.name]});
  }
  const auto by_span = [](const SpanValue& a, const SpanValue& b) { return a.span < b.span; };
  if (!std::is_sorted(span_values.begin(), span_values.end(), by_span)) {
    std::stable_sort(span_values.begin(), span_values.end(), by_span);
  }

  for (const format::Counter& row : batch.counters) {
    if (info.tracks[row.track] == kNoTrack) continue;
    counters.push_back({time(row.ticks), row.value, info.tracks[row.track], info.strings[row.name]});
  }
  if (info.read_matches) add_matches(info);
}

void Segment::add_matches(const SegmentInfo& info) {
  matches = info.read_matches();
  // The ends of one call have its track and start.
  std::vector<std::tuple<TrackId, int64_t, int64_t, Match*>> waits;
  for (Match& match : matches) {
    Span& span = spans.at(match.span - info.first_span);
    if (match.kind != Match::Kind::kSend && span.link_in == 0) {
      span.cause = match.other;
      span.cause_track = match.other_track;
    }
    if (match.waited != 0) waits.emplace_back(span.track, span.ts, match.waited, &match);
  }
  if (!std::is_sorted(waits.begin(), waits.end())) std::sort(waits.begin(), waits.end());
  for (size_t i = 1; i < waits.size(); ++i) {
    const auto& [track, ts, waited, match] = waits[i - 1];
    if (std::get<0>(waits[i]) == track && std::get<1>(waits[i]) == ts) match->waited = 0;
  }
}

const Match* Segment::match_of(SpanId span) const {
  const auto found = std::ranges::lower_bound(matches, span, {}, &Match::span);
  return found == matches.end() || found->span != span ? nullptr : &*found;
}

std::span<const uint32_t> Segment::samples_in(TimeRange range) const {
  return find_rows(samples, &Sample::ts, range, samples_by_time_);
}

std::span<const uint32_t> Segment::spans_in(TimeRange range) const {
  return find_rows(spans, &Span::ts, range, spans_by_time_);
}

std::span<const uint32_t> Segment::counters_in(TimeRange range) const {
  return find_rows(counters, &Counter::ts, range, counters_by_time_);
}

std::span<const uint32_t> Segment::spans_with_link_out(uint64_t key) const {
  return find_rows(spans, &Span::link_out, {key, key}, spans_by_link_out_, uint64_t{1});
}

std::span<const uint32_t> Segment::spans_with_link_in(uint64_t key) const {
  return find_rows(spans, &Span::link_in, {key, key}, spans_by_link_in_, uint64_t{1});
}

}  // namespace wavelens::model
