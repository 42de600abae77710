#include "import/trace/nesting.hpp"

#include "format/metrics.hpp"

namespace wavelens::importers {

Nesting::Nesting(Trace& trace, StreamWriter& writer)
    : trace_(trace), writer_(writer), wall_time_(trace.metric(format::metric::kWallTime, "ns")) {}

void Nesting::add(const Event& event) {
  if (writer_.is_full()) {
    // Or a quiet track's last span would be stored far from its time, and from its effects.
    for (auto lane = lanes_.begin(); lane != lanes_.end(); ++lane)
      close_those_before(lane.value(), event.time);
    make_room();
  }
  last_time_ = std::max(last_time_, event.time + (event.kind == EventKind::kSpan ? event.duration() : 0));
  switch (event.kind) {
    case EventKind::kSample:
      return writer_.add_sample(event.track, event.name, event.time, event.amount, event.stack);
    case EventKind::kCounter:
      return writer_.add_counter(event);
    case EventKind::kSpan:
    case EventKind::kBegin:
      return open(lanes_[event.track], event);
    case EventKind::kEnd:
      return close(lanes_[event.track], event);
    default:
      return bind(lanes_[event.track], event);
  }
}

void Nesting::make_room() {
  if (writer_.is_full()) writer_.flush();
}

void Nesting::open(Lane& lane, Event event) {
  close_those_before(lane, event.time + 1);
  charge(lane, event.time);
  if (event.link_in == 0) event.link_in = lane.link_for_next;
  lane.link_for_next = 0;
  event.link_out = key_of(event.link_out);
  event.link_in = key_of(event.link_in);

  Open opened{event, event.kind == EventKind::kSpan ? event.time + event.duration() : kUntilItsEnd};
  const std::optional<StackId> round =
      path_round(lane, event.kind == EventKind::kSpan ? opened.end : event.time);
  if (event.frame != 0 && event.stack == 0) opened.event.stack = trace_.stack(round.value_or(0), event.frame);
  if (!round) {
    tangled_calls_ += static_cast<uint64_t>(event.frame != 0);
    return write(opened);
  }
  lane.beginnings += static_cast<size_t>(event.kind == EventKind::kBegin);
  lane.open.push_back(opened);
  restack(lane, lane.open.size() - 1);
}

// Of the open calls that last until then. Empty if one that does not is too far out.
std::optional<StackId> Nesting::path_round(const Lane& lane, int64_t end) {
  size_t held = lane.open.size();
  for (; held != 0 && lane.open[held - 1].earliest_end < end; --held) {
    if (lane.open.size() - held == kMostCrossed) return std::nullopt;
  }
  StackId path = held == 0 ? 0 : lane.open[held - 1].path;
  for (const Open& each : std::span(lane.open).subspan(held)) {
    if (each.end >= end && each.event.frame != 0) path = trace_.stack(path, each.event.frame);
  }
  return path;
}

void Nesting::restack(Lane& lane, size_t from) {
  for (size_t place = from; place < lane.open.size(); ++place) {
    Open& each = lane.open[place];
    each.earliest_end = std::min(each.end, place == 0 ? kUntilItsEnd : lane.open[place - 1].earliest_end);
    each.path = place == 0 ? 0 : lane.open[place - 1].path;
    if (each.event.frame != 0) each.path = trace_.stack(each.path, each.event.frame);
  }
}

void Nesting::write(const Open& closed) {
  const int64_t duration = closed.end - closed.event.time;
  if (!has_gpu_work_ && duration > 0) {
    has_gpu_work_ = trace_.text(closed.event.category) == format::category::kKernel;
    if (has_gpu_work_ || !first_span_) first_span_ = {closed.event.time, duration};
  }
  writer_.add_span(closed.event, duration, closed.end_values);
  make_room();
}

void Nesting::close(Lane& lane, const Event& end) {
  if (lane.beginnings == 0) {
    ++stray_ends_;
    return;
  }
  close_those_before(lane, end.time);
  --lane.beginnings;
  size_t place = lane.open.size() - 1;
  while (lane.open[place].end != kUntilItsEnd) --place;
  Open& opened = lane.open[place];
  opened.end = end.time;
  for (; place < lane.open.size() && lane.open[place].earliest_end > end.time; ++place)
    lane.open[place].earliest_end = end.time;
  opened.end_values = end.values;
  if (end.amount >= 0) opened.event.amount = end.amount;
  if (end.link_out != 0) set_link_out(opened.event, end.link_out);
  if (opened.event.link_in == 0) opened.event.link_in = key_of(end.link_in);
}

void Nesting::bind(Lane& lane, const Event& link) {
  if (link.kind == EventKind::kLinkInToNext) {
    lane.link_for_next = link.link_out;
    return;
  }
  close_those_before(lane, link.time);
  if (lane.open.empty()) return;
  Event& span = lane.open.back().event;
  if (link.kind == EventKind::kLinkOut) {
    set_link_out(span, link.link_out);
  } else if (span.link_in == 0) {
    span.link_in = key_of(link.link_out);
  }
}

// A span has one key, so its further links become other names for that.
void Nesting::set_link_out(Event& span, uint64_t link) {
  if (span.link_out == 0) {
    span.link_out = key_of(link);
  } else {
    keys_.set(link, span.link_out);
  }
}

uint64_t Nesting::key_of(uint64_t link) {
  if (link == 0) return 0;
  if (const uint64_t known = keys_.get(link)) return known;
  keys_.set(link, ++last_key_);
  return last_key_;
}

void Nesting::close_those_before(Lane& lane, int64_t time) {
  std::vector<Open>& open = lane.open;
  while (!open.empty() && open.back().earliest_end < time) {
    const int64_t end = open.back().earliest_end;
    charge(lane, end);
    size_t last = open.size() - 1;
    while (open[last].end != end) --last;
    // Only their order tells which of two equal spans is the outer one.
    size_t first = last;
    while (first != 0 && open[first - 1].end == end && open[first - 1].event.time == open[last].event.time)
      --first;
    for (size_t place = first; place <= last; ++place) write(open[place]);
    open.erase(open.begin() + static_cast<ptrdiff_t>(first), open.begin() + static_cast<ptrdiff_t>(last + 1));
    restack(lane, first);
  }
}

void Nesting::charge(Lane& lane, int64_t until) {
  if (lane.open.empty()) lane.charged_until = until;
  if (until <= lane.charged_until) return;
  const Open& innermost = lane.open.back();
  if (innermost.path != 0)
    writer_.add_sample(innermost.event.track, wall_time_, until, until - lane.charged_until, innermost.path);
  lane.charged_until = until;
}

void Nesting::finish() {
  uint64_t unended = 0;
  for (auto entry = lanes_.begin(); entry != lanes_.end(); ++entry) {
    Lane& lane = entry.value();
    unended += lane.beginnings;
    for (Open& each : lane.open) each.end = std::min(each.end, last_time_);
    restack(lane, 0);
    close_those_before(lane, kUntilItsEnd);
  }
  constexpr const char* kRemedy = "That is usual where tracing starts or stops while the program runs.";
  if (unended != 0) trace_.add_loss("a span has no end, and was given that of the trace", kRemedy, unended);
  if (tangled_calls_ != 0) {
    trace_.add_loss(
        "a span overlaps too many others of its thread to be nested, and has no call path or wall time",
        "Write spans that do not nest as asynchronous events, or on tracks of their own.", tangled_calls_);
  }
  if (stray_ends_ != 0) trace_.add_loss("a span has no beginning, and was left out", kRemedy, stray_ends_);
}

}  // namespace wavelens::importers
