#include "export/track_events.hpp"

#include <bit>
#include <tuple>

#include "base/log.hpp"
#include "base/sorter.hpp"
#include "binary/cache.hpp"
#include "binary/draft_file.hpp"

namespace wavelens::exporters {
namespace {

constexpr size_t kMostHeldEvents = 1 << 19;
constexpr size_t kMostHeldValues = 1 << 14;

binary::DraftFile scratch_file() {
  return binary::DraftFile::on_disk(binary::cache_directory("exports"));
}

}  // namespace

// The longer span is the outer one, and a span's effects come right before it.
bool TrackEvent::operator<(const TrackEvent& other) const {
  return std::tie(ts, other.end, serial, kind) < std::tie(other.ts, end, other.serial, other.kind);
}

struct TrackEvents::Store {
  binary::DraftFile event_draft = scratch_file();
  binary::DraftFile value_draft = scratch_file();
  IndexFile event_file{event_draft.fd()};
  Sorter<TrackEvent> events{event_file, kMostHeldEvents};  // a list for each track
  Mapping values;
  uint64_t count = 0;
  uint64_t visited = 0;
  Progress progress{"writing events"};
};

TrackEvents::TrackEvents(const Excerpt& excerpt) : store_(std::make_unique<Store>()) {
  for (size_t i = 0; i < excerpt.run().tracks.size(); ++i) store_->events.add_list();
  add_spans(excerpt);
  excerpt.for_each_timeline_sample([&](const model::Sample& sample) {
    add(sample.track, {.ts = sample.ts,
                       .end = sample.ts,
                       .serial = static_cast<int64_t>(store_->count),
                       .amount = sample.value,
                       .name = sample.metric,
                       .stack = sample.stack,
                       .kind = TrackEvent::Kind::kSample});
  });
  excerpt.selection().for_each_counter([&](const model::Counter& counter) {
    add(counter.track, {.ts = counter.ts,
                        .end = counter.ts,
                        .serial = static_cast<int64_t>(store_->count),
                        .amount = std::bit_cast<int64_t>(counter.value),
                        .name = counter.name,
                        .kind = TrackEvent::Kind::kCounter});
  });
  if (times_.empty()) times_ = {0, 0};
  origin_ = excerpt.unix_ns(times_.low) < 0 ? -static_cast<uint64_t>(times_.low) : excerpt.unix_ns(0);
}

TrackEvents::~TrackEvents() = default;

void TrackEvents::add(model::TrackId track, const TrackEvent& event) {
  store_->events.add(track, event);
  ++store_->count;
  if (event.ts == model::kNoTime) return;
  times_.include(event.ts);
  times_.include(event.end);
}

void TrackEvents::add_spans(const Excerpt& excerpt) {
  IndexFile value_file(store_->value_draft.fd());
  std::vector<model::SpanValue> held_values;
  uint64_t value_count = 0;
  model::SpanFinder causes(excerpt.run().segments);
  excerpt.for_each_timeline_span([&](const model::Span& span, const analysis::SpanValues& of_span) {
    const std::span<const model::SpanValue> values = of_span.all();
    TrackEvent event{span.ts,
                     end_of(span),
                     of_span.id(),
                     span.bytes,
                     excerpt.cause_of(span),
                     value_count,
                     static_cast<uint32_t>(values.size()),
                     span.category,
                     span.name,
                     span.stack};
    if (event.cause != 0) {
      const model::Span& cause = causes.find(event.cause);
      add(cause.track, {.ts = cause.ts,
                        .end = end_of(cause),
                        .serial = event.cause,
                        .amount = event.serial,
                        .kind = TrackEvent::Kind::kEffect});
      event.precedes_cause = span.ts <= cause.ts;
    }
    add(span.track, event);
    has_spans_ = true;
    value_count += values.size();
    held_values.insert(held_values.end(), values.begin(), values.end());
    if (held_values.size() < kMostHeldValues) return;
    value_file.append(std::as_bytes(std::span(held_values)));
    held_values.clear();
  });
  value_file.append(std::as_bytes(std::span(held_values)));
  store_->values = Mapping(store_->value_draft.fd());
}

void TrackEvents::for_each(model::TrackId track, const Visitor& visit) {
  std::vector<model::SpanId> effects;
  store_->events.for_each(track, [&](const TrackEvent& event) {
    if (++store_->visited % 4096 == 0) store_->progress.update(store_->visited, store_->count);
    if (event.kind == TrackEvent::Kind::kEffect) return effects.push_back(event.amount);
    visit(event, effects);
    effects.clear();
  });
}

std::span<const model::SpanValue> TrackEvents::values_of(const TrackEvent& span) const {
  return {reinterpret_cast<const model::SpanValue*>(store_->values.bytes().data()) + span.first_value,
          span.value_count};
}

}  // namespace wavelens::exporters
