#pragma once

#include <cstdint>

#include "record/machine.hpp"
#include "record/options.hpp"

namespace wavelens::record {

// Says so if that is less than was asked for.
RecordOptions at_allowed_rate(RecordOptions options, const PerfSupport& perf);

uint32_t period_ns_at(double rate_hz);

}  // namespace wavelens::record
