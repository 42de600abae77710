// RCCL's calls, and the communicators that they make and use.
#pragma once

#include "probes/rocm/call_shapes.hpp"
#include "probes/rocm/sdk.hpp"

namespace wavelens::rocm {

void follow_rccl_call(const gpu::Call& call, Role role, const Arguments& arguments, bool is_entry);

}  // namespace wavelens::rocm
