// NVTX's payload extension, through which NCCL tells its arguments and ends some of its ranges.
#pragma once

#include <cstdint>

struct nvtxEventAttributes_v2;

namespace wavelens::nvtx {

// Early toolkits of CUDA 12 lack its header. NCCL's calls are then left out, since their ends would be
// missed.
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
constexpr bool kFollowsPayloads = true;
#else
constexpr bool kFollowsPayloads = false;
#endif

// What the payload of one of NCCL's calls lacks keeps its first value.
struct Payload {
  int64_t bytes = -1;
  uint64_t communicator = 0;  // from NCCL 2.25
  int32_t ranks = 0;
  int32_t device = -1;
  int32_t devices = 0;
};

Payload payload_of(const nvtxEventAttributes_v2& event);

}  // namespace wavelens::nvtx
