#pragma once

#include <cstdint>
#include <vector>

#include "base/file.hpp"
#include "format/event_spec.hpp"
#include "format/vocabulary.hpp"
#include "record/events/event.hpp"
#include "record/monitor/reading.hpp"

namespace wavelens::record {

// Counts events in all threads of all recorded processes together, from outside.
class EventCounters {
 public:
  // With a pid of 0 it counts in the command that this process is about to start. Throws Error.
  EventCounters(const std::vector<Event>& events, uint32_t pid);

  // The totals so far, scaled up for the time in which an event had to leave its counter to another. One that
  // has had no turn yet is left out.
  Readings read();

  std::vector<format::Fact> starting_facts() const;
  std::vector<format::Fact> ending_facts() const;
  std::vector<format::Loss> losses() const;

 private:
  struct Counter {
    Fd fd;
    int64_t factor = 1;
    ring::EventCount last;  // when it last had a turn
    uint64_t enabled_ns = 0;
  };
  struct Counted {
    const Event* event;
    std::vector<Counter> counters;
    double total = 0;
  };

  void open_term(Counted& counted, const EventTerm& term, const std::vector<uint32_t>& threads);

  std::vector<Counted> counted_;
};

}  // namespace wavelens::record
