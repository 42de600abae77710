#pragma once

#include "analysis/faults/incidents.hpp"

namespace wavelens::analysis {

struct EarlierEvent {
  int64_t ts = 0;
  int64_t duration_ns = 0;
  model::TrackId track = 0;
  std::string_view category;  // "cpu" for a thread's stay in one function
  std::string_view name;
};

// The last things that the incident's first process did, in order: its spans, and where the thread at fault
// ran.
std::vector<EarlierEvent> events_before(const model::Run& run, const Incident& incident);

}  // namespace wavelens::analysis
