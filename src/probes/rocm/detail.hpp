// What is measured inside kernels, when the user asks. It needs ROCm 7.
#pragma once

#include "probes/rocm/sdk.hpp"

namespace wavelens::rocm {

using CodeObject = rocprofiler_callback_tracing_code_object_load_data_t;

// Any may be null.
struct Detail {
  void (*on_code_object)(const CodeObject& object, bool is_loaded) = nullptr;
  void (*flush)() = nullptr;
  int64_t (*poll)(gpu::Occasion occasion) = nullptr;  // see gpu::Library
};

extern constinit Detail detail;  // NOLINT(bugprone-dynamic-static-initializers): constinit rules that out

// While services can be set up, and before a context starts. A failure is a loss, and tracing goes on.
void set_up_detail();

}  // namespace wavelens::rocm
