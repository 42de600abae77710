#include "import/chrome/event_list.hpp"

#include <fmt/core.h>

#include "format/gpu_names.hpp"
#include "format/metrics.hpp"

namespace wavelens::importers::chrome {
namespace {

// Launches have odd keys and flows even ones, as both are numbered from 1.
uint64_t launch_link(int64_t correlation) {
  return static_cast<uint64_t>(correlation) << 1 | 1;
}

uint64_t flow_link(Identifier id, StringId category) {
  return mix_bits(id.hash() + category) << 2 | 2;
}

}  // namespace

void EventList::read(bool may_stay_open) {
  json_.elements([&] { add(parser_.parse()); }, may_stay_open);
}

void EventList::add(const Event& event) {
  if (event.phase == 'M') return tracks_.take_metadata(event, parser_.values());
  if (event.phase == 0 && event.name == 0) return;  // an empty object, which saves a writer its last comma
  if (!event.time) {
    ++without_time_;
    return;
  }
  switch (event.phase) {
    case 'X':
    case 'B':
    case 'E':
      return add_span(event);
    case 'i':
    case 'I':
    case 'n':
    case 'R':
      return add_instant(event);
    case 'C':
      return add_counters(event);
    case 's':
    case 't':
    case 'f':
      return add_flow(event);
    case 'b':
    case 'S':
      return add_half(event, true);
    case 'e':
    case 'F':
      return add_half(event, false);
    default:
      ++of_unknown_phase_;
  }
}

std::span<const Value> EventList::values_of(const Event& event, const Meaning& meaning) {
  std::vector<Value>& values = parser_.values();
  const auto is_given = [&](const Value& value) { return value.name == meaning.mark->name; };
  if (meaning.mark && std::none_of(values.begin(), values.end(), is_given)) values.push_back(*meaning.mark);
  if (event.bytes >= 0) std::erase_if(values, [&](const Value& value) { return value.name == bytes_; });
  return values;
}

void EventList::add_span(const Event& event) {
  if (event.phase == 'E')
    return trace_.end_span({.track = tracks_.of_either(event), .start = *event.time, .bytes = event.bytes},
                           values_of(event, {}));
  const Meaning& meaning = meanings_.of(event);
  if (meaning.side == Side::kLeftOut) return;
  const bool is_on_gpu = meaning.side == Side::kGpu;
  Span span{is_on_gpu ? tracks_.of_gpu(event) : tracks_.of_thread(event),
            *event.time,
            event.duration,
            meaning.category,
            meaning.name,
            event.bytes,
            meaning.frame};
  if (meaning.frame != 0 && meaning.category != region_) tracks_.note_call_on(span.track);
  if (event.stack) span.stack = stacks_.find(event.stack);
  if (event.correlation) (is_on_gpu ? span.link_in : span.link_out) = launch_link(*event.correlation);
  if (event.id && event.flows_in) span.link_in = flow_link(*event.id, 0);
  if (event.id && event.flows_out && !event.flows_in) span.link_out = flow_link(*event.id, 0);
  if (event.phase == 'B') return trace_.begin_span(span, values_of(event, meaning));
  without_length_ += static_cast<uint64_t>(event.duration < 0);
  trace_.add_span(span, values_of(event, meaning));
}

void EventList::add_instant(const Event& event) {
  const std::string_view name = trace_.text(event.name);
  if (event.pid.is_text && (name.starts_with("Iteration Start: ") || name == "Record Window End")) return;
  if (name == "[memory]") return add_memory_reading(event);
  trace_.add_span({tracks_.of_either(event), *event.time, 0, trace_.string(format::category::kMark),
                   event.name, event.bytes},
                  values_of(event, {}));
}

// PyTorch's allocator has taken or given back a block.
void EventList::add_memory_reading(const Event& event) {
  std::string place = "cpu";
  for (const Value& value : parser_.values()) {
    if (trace_.text(value.name) == "Device Id" && value.whole >= 0) place = fmt::format("gpu{}", value.whole);
  }
  for (const Value& value : parser_.values()) {
    const std::string_view name = trace_.text(value.name);
    if (name != "Total Allocated" && name != "Total Reserved") continue;
    const StringId counter = trace_.string(
        fmt::format("torch_{}_{}_bytes", place, name == "Total Allocated" ? "allocated" : "reserved"));
    trace_.add_counter(tracks_.of_process(event.pid), counter, *event.time, static_cast<double>(value.whole));
  }
}

void EventList::add_counters(const Event& event) {
  const std::string_view name = trace_.text(event.name);
  const TrackId track = tracks_.of_process(event.pid);
  for (const Value& value : parser_.values()) {
    const std::string_view series = trace_.text(value.name);
    std::string whole_name(name);
    if (event.id) whole_name += fmt::format("[{}]", tracks_.text_of(*event.id));
    if (series != "value" && series != name && !series.empty()) whole_name.append(".").append(series);
    trace_.add_counter(track, trace_.string(whole_name), *event.time,
                       static_cast<double>(value.whole) + value.fraction);
  }
}

// PyTorch's arrows from launches only repeat the correlations.
void EventList::add_flow(const Event& event) {
  const std::string_view category = trace_.text(event.category);
  if (!event.id || category == "ac2g" || category == "async_gpu" ||
      (category == "async" && trace_.text(event.name) == "launch"))
    return;
  const EventKind kind = event.phase == 's'                               ? EventKind::kLinkOut
                         : event.phase == 't' || event.binds_to_enclosing ? EventKind::kLinkIn
                                                                          : EventKind::kLinkInToNext;
  trace_.add_link(kind, tracks_.of_either(event), *event.time, flow_link(*event.id, event.category));
}

void EventList::add_half(const Event& event, bool is_beginning) {
  const AsyncKey key{event.pid, event.id.value_or(Identifier()), event.category, event.name};
  const Half half{
      {tracks_.of_either(event), *event.time, 0, trace_.string(format::category::kRange), event.name},
      is_beginning,
      parser_.values()};
  const auto after = halves_.upper_bound(key);
  const auto latest = after == halves_.begin() ? halves_.end() : std::prev(after);
  if (latest == halves_.end() || latest->first != key || latest->second.is_beginning == is_beginning) {
    halves_.emplace_hint(after, key, half);
    return;
  }
  Span span = (is_beginning ? half : latest->second).span;
  const int64_t end = (is_beginning ? latest->second : half).span.start;
  if (__builtin_sub_overflow(end, span.start, &span.duration)) span.duration = 0;
  std::vector<Value>& values = latest->second.values;
  values.insert(values.end(), half.values.begin(), half.values.end());
  trace_.add_span(span, values);
  halves_.erase(latest);
}

void EventList::finish() {
  const auto lose = [&](uint64_t count, const char* reason, const char* remedy) {
    if (count != 0) trace_.add_loss(reason, remedy, count);
  };
  lose(halves_.size(), "an asynchronous span lacks its beginning or its end, and was left out",
       "That is usual where tracing starts or stops while the program runs.");
  lose(without_time_, "an event has no usable time, and was left out",
       "Each needs \"ts\", a number of microseconds.");
  lose(without_length_, "a span has no usable length, and was given 0",
       "Each needs \"dur\", a number of microseconds.");
  lose(of_unknown_phase_, "an event is no span, instant, counter or flow, and was left out",
       "Objects and memory dumps are not read.");
}

}  // namespace wavelens::importers::chrome
