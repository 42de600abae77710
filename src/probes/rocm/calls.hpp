// HIP, HSA and RCCL calls, and their tie to the work that they cause.
#pragma once

#include "probes/rocm/call_shapes.hpp"
#include "probes/rocm/sdk.hpp"

namespace wavelens::rocm {

// What only the call knows of a piece of work. It travels in the record, as its external correlation.
//
// The SDK ties work to the innermost call, which is one of HSA's. Ours is the outermost, which the program
// made.
struct Cause {
  static constexpr uint64_t kFarthest = (uint64_t{1} << 19) - 1;
  static constexpr uint64_t kUnknownBytes = (uint64_t{1} << 38) - 1;

  uint64_t distance : 19;  // 1 more than that from the SDK's number back to the call's; 0 if there is no call
  uint64_t bytes : 38;
  uint64_t direction : 3;  // gpu::Direction
  uint64_t host : 2;       // gpu::HostMemory
  uint64_t is_copy : 1;
  uint64_t is_memset : 1;

  uint64_t correlation(uint64_t internal) const { return distance == 0 ? 0 : internal + 1 - distance; }
  int64_t known_bytes() const { return bytes == kUnknownBytes ? -1 : static_cast<int64_t>(bytes); }
};

bool trace_calls();

// Of the HIP or HSA call that the program is making on this thread: 0 and kDetail if there is none.
uint64_t open_correlation();
Role open_role();

}  // namespace wavelens::rocm
