#pragma once

#include <cstdint>
#include <functional>

#include "record/recording.hpp"

namespace wavelens::record {

// To be told of a process that has ended, just before it is waited for. Its last counts can still be read.
using LastReading = std::function<void(uint32_t pid)>;

// Starts what the recorder measures and does by itself, as far as the options ask: the counters of processes
// and of the machine, the counting of events, and the discarding of what is old. Call it before the command
// is started, or once the process to attach to is known to be there. Throws Error.
LastReading add_monitors(Recording& recording);

}  // namespace wavelens::record
