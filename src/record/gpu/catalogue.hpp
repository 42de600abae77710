// The hardware counters of GPUs, as their vendors' libraries describe them.
#pragma once

#include "format/gpu_counters.hpp"
#include "record/events/event.hpp"
#include "record/gpu/detail_options.hpp"

namespace wavelens::record {

struct GpuCatalogue {
  std::string chip;
  std::vector<format::CounterMeaning> counters;
  uint64_t passes = 0;
  std::vector<Obstacle> refused;
};

// Those that the options would count, or all if they name none. With no chip, of the first GPU here. Throws
// Error.
GpuCatalogue gpu_catalogue(const std::string& chip, const GpuDetailOptions& options);

}  // namespace wavelens::record
