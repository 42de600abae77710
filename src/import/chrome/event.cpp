#include "import/chrome/event.hpp"

#include <algorithm>

namespace wavelens::importers::chrome {
namespace {

// PyTorch's bookkeeping, which says nothing once the calls are nested and linked.
constexpr std::string_view kDropped[] = {"External id",
                                         "Ev Idx",
                                         "Record function id",
                                         "Python id",
                                         "Python parent id",
                                         "Python module id",
                                         "Fwd thread id",
                                         "cbid",
                                         "cid",
                                         "queued",
                                         "context",
                                         "external id",
                                         "external ts",
                                         "Trace iteration",
                                         "Device"};

}  // namespace

Identifier Identifier::of(std::string_view text, Trace& trace) {
  if (const std::optional<int64_t> number = whole_number(text)) return {*number};
  return {trace.string(text), true};
}

Event EventParser::parse() {
  Event event;
  values_.clear();
  json_.members([&](std::string_view key) { take_field(key, event); });
  return event;
}

void EventParser::take_field(std::string_view key, Event& event) {
  if (key == "ph") {
    const std::string_view phase = json_.text();
    event.phase = phase.empty() ? '\0' : phase[0];
  } else if (key == "name") {
    event.name = take_name();
  } else if (key == "cat") {
    const std::string_view category = json_.text();
    if (category != trace_.text(last_category_)) last_category_ = trace_.string(category);
    event.category = last_category_;
  } else if (key == "pid") {
    event.pid = Identifier::of(json_.text(), trace_);
  } else if (key == "tid") {
    event.tid = Identifier::of(json_.text(), trace_);
  } else if (key == "ts") {
    event.time = json_.integer(kMicroseconds);
  } else if (key == "dur") {
    event.duration = json_.integer(kMicroseconds).value_or(-1);
  } else if (key == "args") {
    json_.members([&](std::string_view argument) { take_argument(argument, event); });
  } else if (key == "id" || key == "bind_id") {
    event.id = Identifier::of(json_.text(), trace_);
  } else if (key == "id2") {
    json_.members([&](std::string_view) { event.id = Identifier::of(json_.text(), trace_); });
  } else if (key == "bp") {
    event.binds_to_enclosing = json_.text() == "e";
  } else if (key == "sf") {
    event.stack = Identifier::of(json_.text(), trace_);
  } else if (key == "flow_in") {
    event.flows_in = json_.text() == "true";
  } else if (key == "flow_out") {
    event.flows_out = json_.text() == "true";
  }
}

// Python names a built-in method by its object's address too, which would keep its calls apart.
StringId EventParser::take_name() {
  const std::string_view name = json_.text();
  const size_t address = name.starts_with("<built-in ") ? name.rfind(" at 0x") : std::string_view::npos;
  return address == std::string_view::npos ? trace_.string(name)
                                           : trace_.string(std::string(name.substr(0, address)) + ">");
}

bool EventParser::take_known_argument(std::string_view key, Event& event) {
  if (key == "correlation") {
    event.correlation = json_.integer();
  } else if (key == "device") {
    event.device = json_.integer();
  } else if (key == "stream") {
    event.has_stream = true;
  } else if (key == "grid" || key == "block") {
    take_shape(key == "grid" ? names_.grid : names_.block);
  } else if (key == "registers per thread") {
    take_value(names_.registers);
  } else if (key == "shared memory") {
    take_value(names_.shared_bytes);
  } else if (key == "name") {
    event.given_name = trace_.string(json_.text());
  } else {
    return false;
  }
  return true;
}

const EventParser::Argument& EventParser::argument_named(std::string_view key) {
  const size_t slot =
      key.empty()
          ? 0
          : (key.size() * 31 + static_cast<size_t>(key.front()) * 7 + static_cast<size_t>(key.back())) %
                recent_arguments_.size();
  Argument& argument = recent_arguments_[slot];
  if (argument.key == key) return argument;
  const StringId name = trace_.string(key);
  return argument = {trace_.text(name), name,
                     std::find(std::begin(kDropped), std::end(kDropped), key) != std::end(kDropped)};
}

void EventParser::take_argument(std::string_view key, Event& event) {
  const Argument& argument = argument_named(key);
  if (argument.is_dropped || take_known_argument(key, event)) return;
  const char first = json_.peek();
  if (first != '-' && (first < '0' || first > '9')) return;
  take_value(argument.name);
  if (argument.key == "bytes" && !values_.empty()) event.bytes = std::max<int64_t>(values_.back().whole, -1);
}

void EventParser::take_shape(const std::array<StringId, 3>& names) {
  size_t axis = 0;
  json_.elements([&] {
    if (axis < names.size()) take_value(names[axis++]);
  });
}

void EventParser::take_value(StringId name) {
  const std::string_view text = json_.text();
  if (values_.size() >= Trace::kMostValues) return;
  if (const std::optional<int64_t> whole = whole_number(text)) return values_.push_back({name, *whole});
  if (const std::optional<double> real = real_number(text)) values_.push_back(Value::real(name, *real));
}

}  // namespace wavelens::importers::chrome
