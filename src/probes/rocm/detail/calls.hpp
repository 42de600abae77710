// The SDK's functions that only measuring inside kernels needs.
#pragma once

#include "probes/rocm/sdk.hpp"

#ifdef WAVELENS_HAS_ROCM
#include <rocprofiler-sdk/experimental/thread-trace/dispatch.h>
#else
#include "probes/rocm/rocprofiler_detail_abi.h"
#endif

#define WAVELENS_SDK_DETAIL_FUNCTIONS(X)          \
  X(get_status_string)                            \
  X(query_pc_sampling_agent_configurations)       \
  X(configure_pc_sampling_service)                \
  X(iterate_agent_supported_counters)             \
  X(query_counter_info)                           \
  X(query_record_counter_id)                      \
  X(create_counter_config)                        \
  X(destroy_counter_config)                       \
  X(configure_callback_dispatch_counting_service) \
  X(configure_device_counting_service)            \
  X(sample_device_counting_service)               \
  X(configure_dispatch_thread_trace_service)

namespace wavelens::rocm {

struct DetailCalls {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define WAVELENS_DECLARE(name) decltype(&rocprofiler_##name) name = nullptr;
  WAVELENS_SDK_DETAIL_FUNCTIONS(WAVELENS_DECLARE)
#undef WAVELENS_DECLARE

  // From the library that `sdk` has loaded. False if any is missing.
  bool load();
  const char* words_for(rocprofiler_status_t status) const;
};

extern constinit DetailCalls services;  // NOLINT(bugprone-dynamic-static-initializers)

}  // namespace wavelens::rocm
