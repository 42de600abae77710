#pragma once

#include "probes/gpu/witness.hpp"

namespace wavelens::rocm {

extern constinit gpu::Witness
    witness;  // NOLINT(bugprone-dynamic-static-initializers): constinit rules that out

// Under `wavelens catch`, follows dispatches and HSA's faults. A failure is a loss, and tracing goes on.
void trace_faults();

}  // namespace wavelens::rocm
