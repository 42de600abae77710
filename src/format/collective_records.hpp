// What may follow the GpuCall of a call of NCCL or RCCL.
#pragma once

#include <cstdint>

namespace wavelens::ring {

// One collective, as every member of its communicator knows it.
struct Collective {
  uint64_t communicator;  // 0 if there is no collective, or it cannot be numbered
  int64_t number;
  int32_t size;            // 0 if it is not known
  uint32_t waits_for_all;  // no member's kernel can end before all have begun
};

struct CollectiveCall {
  Collective entered;
  Collective launched;  // what the last kernel that was launched inside the call sees done
};

}  // namespace wavelens::ring
