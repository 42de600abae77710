// NCCL's communicators, which its payloads name by a hash that all members share.
#pragma once

#include "probes/gpu/collectives.hpp"
#include "probes/nvtx/payloads.hpp"

namespace wavelens::nvtx {

// From the payload with which one of the ncclCommInit calls ends.
void add_communicator(const Payload& made);
// Null if its collectives cannot be numbered.
gpu::Communicator* communicator_of(uint64_t hash);

}  // namespace wavelens::nvtx
