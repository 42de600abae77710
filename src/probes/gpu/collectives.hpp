// Numbers the collectives of NCCL and RCCL, which share an API. Every member of a communicator calls them in
// the same order, so counting needs no communication. It must be told of the calls in a pause too.
#pragma once

#include <atomic>
#include <cstdint>

#include "probes/gpu/tracer.hpp"

namespace wavelens::gpu {

struct Communicator {
  std::atomic<uint64_t> key;
  std::atomic<uint64_t> identity;  // the same in all members; with 0 its collectives get no numbers
  std::atomic<int32_t> size;       // 0 if it is not known
  std::atomic<int64_t> collectives;
  std::atomic<uint64_t> splits;
};

// By the library's handle or hash. It starts as zeros. Null for 0, and if the process has had thousands.
Communicator* communicator_at(uint64_t key);

// In place of Tracer::enter and leave, for each call of the library. Its communicator may be null.
void enter_collective_call(Tracer& tracer, const Call& call);
void leave_collective_call(Tracer& tracer, const Call& call, Communicator* communicator);
// For an ncclGroupStart that is not to be recorded.
void start_collective_group();

}  // namespace wavelens::gpu
