#pragma once

#include <map>

#include "format/metrics.hpp"
#include "import/chrome/meanings.hpp"
#include "import/chrome/stack_table.hpp"
#include "import/chrome/tracks.hpp"

namespace wavelens::importers::chrome {

// Turns a trace's events into ours, by their phases.
class EventList {
 public:
  EventList(JsonReader& json, Trace& trace, Tracks& tracks, StackTable& stacks)
      : json_(json),
        trace_(trace),
        tracks_(tracks),
        stacks_(stacks),
        parser_(json, trace),
        meanings_(trace),
        bytes_(trace.string("bytes")),
        region_(trace.string(format::category::kRegion)) {}

  void read(bool may_stay_open);
  void finish();

 private:
  // The beginning or end of an asynchronous span, while it waits for the other.
  struct Half {
    Span span;
    bool is_beginning = false;
    std::vector<Value> values;
  };
  using AsyncKey = std::tuple<Identifier, Identifier, StringId, StringId>;  // pid, id, category and name

  void add(const Event& event);
  void add_span(const Event& event);
  void add_instant(const Event& event);
  void add_counters(const Event& event);
  void add_flow(const Event& event);
  void add_half(const Event& event, bool is_beginning);
  void add_memory_reading(const Event& event);
  std::span<const Value> values_of(const Event& event, const Meaning& meaning);

  JsonReader& json_;
  Trace& trace_;
  Tracks& tracks_;
  StackTable& stacks_;
  EventParser parser_;
  Meanings meanings_;
  StringId bytes_;
  StringId region_;
  std::multimap<AsyncKey, Half> halves_;
  uint64_t without_time_ = 0;
  uint64_t without_length_ = 0;
  uint64_t of_unknown_phase_ = 0;
};

}  // namespace wavelens::importers::chrome
