#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

namespace wavelens::record {

// The names of a process's stall reasons and counters: see GpuEvent::kTerm.
using GpuTerms = std::unordered_map<uint64_t, std::string>;

}  // namespace wavelens::record
