#pragma once

#include <cstdint>
#include <functional>

#include "record/events/event_counters.hpp"
#include "record/recording.hpp"

namespace wavelens::record {

// To be told of a process that has ended, just before it is waited for. Its last counts can still be read.
using LastReading = std::function<void(uint32_t pid)>;

// Starts what the recorder measures and does by itself, as far as the options ask: the counters of processes
// and of the machine, the counting of events, and the discarding of what is old. Call it after
// Recording::begin, so that it sees a window open or close at once.
LastReading add_monitors(Recording& recording, EventCounters events);

}  // namespace wavelens::record
