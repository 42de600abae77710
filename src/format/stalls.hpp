// What a GPU's instructions cost, in one vocabulary for all vendors.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wavelens::format {

// The metric of PC samples on call paths.
constexpr std::string_view kGpuSamples = "gpu_samples";

// The metrics of an Instruction.
namespace instruction_metric {
constexpr std::string_view kSamples = "samples";
// Where the hardware tells, each sample is one of these two, and a stalled one has a reason.
constexpr std::string_view kIssued = "issued";
constexpr std::string_view kStalled = "stalled";
constexpr std::string_view kStalledPrefix = "stalled_";  // then a StallReason's name
// Of a thread trace: how often it ran, and then cycles.
constexpr std::string_view kHits = "hits";
constexpr std::string_view kLatency = "latency";
constexpr std::string_view kStall = "stall";
constexpr std::string_view kIdle = "idle";
}  // namespace instruction_metric

struct StallReason {
  std::string_view name;
  std::string_view explanation;  // what the wave waited for, and what usually helps
  std::string_view vendor_words;
};

std::span<const StallReason> stall_reasons();

// Takes a vendor's word without its prefix, in lower case, such as "long_scoreboard" or "waitcnt". A word
// that we do not know stays as it is.
std::string stall_metric(std::string_view vendor_word);

// Null unless the metric is that of a reason which we know.
const StallReason* stall_reason_of(std::string_view metric);

}  // namespace wavelens::format
