// What this machine lets us measure.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "format/session.hpp"

namespace wavelens::record {

struct PerfSupport {
  ring::PerfMode mode = ring::PerfMode::kNone;
  uint32_t highest_rate_hz = 0;  // above which the kernel throttles an event
  std::string obstacle;          // why there is none, and what to do about it
  std::string remedy;

  // What the runtime samples by, as a recording names it.
  std::string_view runtime_sampler() const;
};

PerfSupport probe_perf();
TickSource best_tick_source();

// Whether WAVELENS_AVOID lists the feature. That makes a new system behave as an old or restricted one.
// Throws UsageError if it lists something unknown.
bool is_avoided(std::string_view feature);

std::string host_name();
std::string kernel_release();
std::string cpu_model();

}  // namespace wavelens::record
