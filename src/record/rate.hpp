#pragma once

#include <cstdint>

#include "record/machine.hpp"

namespace wavelens::record {

// Says so if that is less than was asked for.
double allowed_rate(double rate_hz, const PerfSupport& perf);

uint32_t period_ns_at(double rate_hz);

}  // namespace wavelens::record
