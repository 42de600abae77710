// The facts about what was asked for beyond the default, which tell "none happened" from "not measured".
#pragma once

#include <string_view>

namespace wavelens::format::fact {

constexpr std::string_view kHeap = "heap";  // "sampled" or "exact"
constexpr std::string_view kIo = "io";
constexpr std::string_view kLocks = "locks";

// Which part of the run was recorded, beside kWindowNs.
constexpr std::string_view kOnlyRegion = "only_region";      // the name that --region gave
constexpr std::string_view kHasGaps = "has_gaps";            // at some time a process was not recorded
constexpr std::string_view kPausedItself = "paused_itself";  // a process was seen to, through the API

// The name of a metric that may well have no sample follows each of these, and the value is its unit.
constexpr std::string_view kMeasured = "measured.";      // in some thread
constexpr std::string_view kUnmeasured = "unmeasured.";  // in some thread it could not be

// An event's name follows each of these.
constexpr std::string_view kEventScope = "event_scope.";    // where it was counted, such as "user"
constexpr std::string_view kEventUnit = "event_unit.";      // "count" or "ns"
constexpr std::string_view kEventPeriod = "event_period.";  // "31" or "500 Hz"; only if it was sampled
constexpr std::string_view kEventRunning =
    "event_running.";  // the percentage of the time that it had a counter

}  // namespace wavelens::format::fact
