#include "model/segment_store.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace wavelens::model {
namespace {

// A join works on a few segments at once, however large they are.
constexpr size_t kFewestCachedSegments = 4;

size_t bytes_of(const SegmentInfo& info) {
  return info.sample_count * sizeof(Sample) + info.span_count * sizeof(Span) +
         info.span_value_count * sizeof(SpanValue) + info.counter_count * sizeof(Counter) +
         info.end_count * sizeof(Match);
}

}  // namespace

SegmentStore::SegmentStore(std::vector<SegmentInfo> infos, int64_t origin_unix_ns, size_t cache_bytes)
    : infos_(std::move(infos)),
      origin_unix_ns_(origin_unix_ns),
      cache_bytes_(cache_bytes),
      slots_(infos_.size()) {}

std::shared_ptr<const Segment> SegmentStore::load(size_t index) const {
  std::shared_ptr<Segment> segment = load_unlinked(index);
  if (!slots_[index].is_linked) {
    link(index, *segment);
    slots_[index].is_linked = slots_[index].segment == segment;  // linking may have pushed it out
  }
  return segment;
}

size_t SegmentStore::index_of_span(SpanId id) const {
  const auto ends_before = [&](const SegmentInfo& info) {
    return info.first_span + static_cast<SpanId>(info.span_count) <= id;
  };
  return std::partition_point(infos_.begin(), infos_.end(), ends_before) - infos_.begin();
}

std::shared_ptr<Segment> SegmentStore::load_unlinked(size_t index) const {
  Slot& slot = slots_[index];
  if (slot.segment) {
    recently_used_.splice(recently_used_.begin(), recently_used_, slot.place);
    return slot.segment;
  }
  const SegmentInfo& info = infos_[index];
  cached_bytes_ += bytes_of(info);
  while (cached_bytes_ > cache_bytes_ && recently_used_.size() >= kFewestCachedSegments) {
    cached_bytes_ -= bytes_of(infos_[recently_used_.back()]);
    slots_[recently_used_.back()] = {};
    recently_used_.pop_back();
  }
  auto segment = std::make_shared<Segment>(info, info.read(), origin_unix_ns_);
  if (segment->spans.size() != info.span_count) {
    throw Error("the recording changed while it was being read", "Run the command again.");
  }
  slot = {segment, false, recently_used_.insert(recently_used_.begin(), index)};
  return segment;
}

// A cause is nearly always in the same segment or a neighbour, so the search works outwards and stops early.
void SegmentStore::link(size_t index, Segment& segment) const {
  std::vector<Span*> waiting;
  for (Span& span : segment.spans) {
    if (span.link_in != 0) waiting.push_back(&span);
  }
  const auto by_key = [](const Span* a, const Span* b) { return a->link_in < b->link_in; };
  if (!std::is_sorted(waiting.begin(), waiting.end(), by_key))
    std::stable_sort(waiting.begin(), waiting.end(), by_key);

  const auto is_in_stream = [&](size_t other) {
    return other < infos_.size() && infos_[other].stream == infos_[index].stream;
  };
  link_to(index, waiting);
  for (size_t distance = 1; !waiting.empty(); ++distance) {
    const bool has_earlier = distance <= index && is_in_stream(index - distance);
    const bool has_later = is_in_stream(index + distance);
    if (!has_earlier && !has_later) break;
    if (has_earlier) link_to(index - distance, waiting);
    if (has_later) link_to(index + distance, waiting);
  }
}

// Links those of the waiting spans, which are in order of their keys, whose cause is in the given segment.
void SegmentStore::link_to(size_t cause_index, std::vector<Span*>& waiting) const {
  const SegmentInfo& info = infos_[cause_index];
  auto next = std::partition_point(waiting.begin(), waiting.end(),
                                   [&](const Span* span) { return span->link_in < info.links_out.low; });
  if (next == waiting.end() || !info.links_out.contains((*next)->link_in)) return;

  const std::shared_ptr<const Segment> causes = load_unlinked(cause_index);
  for (; next != waiting.end() && (*next)->link_in <= info.links_out.high; ++next) {
    Span& effect = **next;
    const std::span<const uint32_t> found = causes->spans_with_link_out(effect.link_in);
    if (found.empty()) continue;
    const Span& cause = causes->spans[found.front()];
    effect.cause = info.first_span + found.front();
    effect.cause_track = cause.track;
    // A stack that the cause only inherited is not passed on: whether it has one yet depends on the cache.
    if (effect.stack == 0 && !cause.inherits_stack) {
      effect.stack = cause.stack;
      effect.inherits_stack = true;
    }
  }
  std::erase_if(waiting, [](const Span* span) { return span->cause != 0; });
}

}  // namespace wavelens::model
