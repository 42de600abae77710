// Whether a recording is still being written, told without locks.
#pragma once

#include <cstdint>
#include <string>

#include "base/clock.hpp"

namespace wavelens::record {

constexpr int64_t kHeartbeatInterval = 5 * kSecond;

// One recorder on each machine of a job calls the first at that interval, and the second when it ends.
void beat_heart(const std::string& recording);
void stop_heart(const std::string& recording);

// Exact for recorders on this machine. Those that were killed on another seem to live for half a minute.
bool is_being_recorded(const std::string& recording);

// False if it does not exist.
bool was_changed_within(const std::string& path, int64_t span_ns);

}  // namespace wavelens::record
