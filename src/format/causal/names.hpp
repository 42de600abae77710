// How the experiments of `wavelens causal` are stored. docs/causal.md describes the same for users.
#pragma once

#include <string_view>

namespace wavelens::format::causal {

// A span's stack is one named frame, the place that was sped up. A baseline has none.
constexpr std::string_view kCategory = "experiment";
constexpr std::string_view kBaseline = "[baseline]";

namespace value {
constexpr std::string_view kSpeedup = "speedup";  // in percent
constexpr std::string_view kRun = "run";
constexpr std::string_view kSeries = "series";  // the first run of the same command, whose baselines apply
constexpr std::string_view kDelay = "delay_ns";
constexpr std::string_view kPlaceCpu = "place_cpu_ns";
constexpr std::string_view kCpu = "cpu_ns";
constexpr std::string_view kUnplacedCpu = "unplaced_cpu_ns";  // of samples whose place was not yet known
constexpr std::string_view kPreempted = "preempted_ns";
constexpr std::string_view kCycles = "cycles";  // from pause to pause, if it was measured so

// Each is followed by a kind, and for a progress point by a colon and its name. The time is virtual, and
// over the count gives the period, the mean latency, or the length of the run.
constexpr std::string_view kCountPrefix = "count:";
constexpr std::string_view kTimePrefix = "time:";
}  // namespace value

namespace kind {
constexpr std::string_view kThroughput = "throughput";
constexpr std::string_view kLatency = "latency";
constexpr std::string_view kEndToEnd = "end_to_end";
}  // namespace kind

namespace fact {
constexpr std::string_view kScope = "causal_scope";           // the options that say what a place is
constexpr std::string_view kProgram = "causal_program";       // the id of the command's file
constexpr std::string_view kBinaryPrefix = "causal_binary.";  // then the path of a file that has places
// Then the run's number, so that they sort. What kept it from experimenting, and the remedy; or empty.
constexpr std::string_view kRunPrefix = "causal_run.";
// Likewise. What makes its experiments doubtful; or empty.
constexpr std::string_view kCautionPrefix = "causal_caution.";
}  // namespace fact

}  // namespace wavelens::format::causal
