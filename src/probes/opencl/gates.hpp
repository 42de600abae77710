// User events, with which a program holds commands back. NVIDIA's driver stamps such a command as queued only
// when it is let go, so it is that moment, and not the command's call, which tells where the clock stands.
#pragma once

#include <span>

#include "probes/opencl/probe.hpp"

namespace wavelens::opencl {

bool has_made_gates();
// The number of a recent one that is still closed, or 0.
uint64_t closed_gate_among(std::span<const cl_event> waits);
// In ticks; 0 if that is not known.
uint64_t opening_of(uint64_t gate);

void add_gate_hooks(cl_icd_dispatch& hooks);

}  // namespace wavelens::opencl
