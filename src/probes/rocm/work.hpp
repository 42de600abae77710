#pragma once

#include "probes/rocm/agents.hpp"

namespace wavelens::rocm {

struct Kernel {
  std::string_view name;  // a zero byte follows it
  Registers registers;
  uint64_t code = 0;
};

// By the SDK's number. Empty if it was not seen being loaded.
Kernel find_kernel(uint64_t number);

// Kernels, copies and memsets, and the code objects that name the kernels.
bool trace_work();

}  // namespace wavelens::rocm
