// Allocations, scratch, and which of the host's memory is pinned.
#pragma once

#include "probes/rocm/call_shapes.hpp"

namespace wavelens::rocm {

bool trace_memory();

// At the entry and the exit of each call that the program makes.
void follow_host_memory(Role role, const Arguments& arguments, bool is_entry);

// Likewise of each call at any depth, where the SDK does not tell of allocations. It makes calls of its own.
void follow_pools(Role role, const Arguments& arguments, bool is_entry);

// Of a copy between these addresses, if one is the host's. An address that is not known is 0.
gpu::HostMemory host_memory_of(uint64_t target, uint64_t source);

}  // namespace wavelens::rocm
