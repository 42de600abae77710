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
  if (!lane.open.empty()) opened.path = lane.open.back().path;
  if (event.frame != 0) {
    opened.path = trace_.stack(opened.path, event.frame);
    if (event.stack == 0) opened.event.stack = opened.path;
  }
  if (event.kind == EventKind::kBegin) lane.beginnings.push_back(lane.open.size());
  lane.open.push_back(opened);
}

void Nesting::close(Lane& lane, const Event& end) {
  if (lane.beginnings.empty()) {
    ++stray_ends_;
    return;
  }
  Open& opened = lane.open[lane.beginnings.back()];
  lane.beginnings.pop_back();
  opened.end = end.time;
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

// One that outlasts the span round it keeps that open too, so no time is counted twice.
void Nesting::close_those_before(Lane& lane, int64_t time) {
  while (!lane.open.empty() && lane.open.back().end < time) {
    const Open& innermost = lane.open.back();
    charge(lane, innermost.end);
    writer_.add_span(innermost.event, innermost.end - innermost.event.time, innermost.end_values);
    lane.open.pop_back();
    make_room();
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
    unended += lane.beginnings.size();
    for (const size_t place : lane.beginnings) lane.open[place].end = last_time_;
    close_those_before(lane, kUntilItsEnd);
  }
  constexpr const char* kRemedy = "That is usual where tracing starts or stops while the program runs.";
  if (unended != 0) trace_.add_loss("a span has no end, and was given that of the trace", kRemedy, unended);
  if (stray_ends_ != 0) trace_.add_loss("a span has no beginning, and was left out", kRemedy, stray_ends_);
}

}  // namespace wavelens::importers
