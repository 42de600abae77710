// What the probe knows of the program's memory.
#pragma once

#include "probes/opencl/probe.hpp"

namespace wavelens::opencl {

// Host addresses that OpenCL gave out: shared virtual memory, or part of a memory object that is mapped.
struct HostRange {
  uintptr_t start = 0;
  size_t bytes = 0;  // 0 if there is no such range
  cl_mem owner = nullptr;
  gpu::HostMemory host = gpu::HostMemory::kUnknownOrNone;
  int64_t written_bytes = -1;  // of a mapping that the host may write to: what goes back when it ends
};

void add_mapping(HostRange mapping);
// Forgets and returns the latest mapping that starts there.
HostRange take_mapping(const void* start, cl_mem owner);

bool is_shared_memory(const void* address);
gpu::HostMemory host_memory_at(const void* address);

}  // namespace wavelens::opencl
