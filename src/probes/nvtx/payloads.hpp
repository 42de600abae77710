// NVTX's payload extension, through which NCCL tells the size of a message and ends some of its ranges.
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

// Of one of NCCL's events, or -1.
int64_t message_bytes(const nvtxEventAttributes_v2& event);

}  // namespace wavelens::nvtx
