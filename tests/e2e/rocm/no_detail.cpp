// Stands in for detail.cpp where the real headers are those of ROCm 6, which has none of it.

#include "sdk_double.h"

namespace sdk_double {

void add_counter(const Counter&) {}
void add_samples(const Samples&) {}
void set_trace(const std::string&) {}
void measure(const rocprofiler_buffer_tracing_kernel_dispatch_record_t&) {}
void start_counting(uint64_t) {}

uint64_t device_readings() {
  return 0;
}

}  // namespace sdk_double
