// Intel's GPUs are reached through both OpenCL and Level Zero.
#pragma once

#include "probes/gpu/occupancy.hpp"

namespace wavelens::gpu {

// One Xe core, which older GPUs call a subslice.
struct IntelCore {
  int64_t threads = 0;  // of the hardware, each of which runs one sub-group
  int64_t shared_bytes = 0;
};

// A thread has 128 registers of its own, and a kernel that takes more gets fewer threads. Shared memory is
// handed out in powers of two.
constexpr int64_t intel_occupancy_percent(Launch launch, const IntelCore& core, int64_t sub_group_size) {
  constexpr int64_t kRegistersOfThread = 128;
  int64_t shared = launch.shared_bytes > 0 ? 1024 : 0;
  while (shared < launch.shared_bytes) shared *= 2;
  launch.shared_bytes = std::min(shared, core.shared_bytes);
  return occupancy_percent(launch, {.wave_size = sub_group_size,
                                    .waves = core.threads,
                                    .registers = core.threads * kRegistersOfThread,
                                    .shared_bytes = core.shared_bytes});
}

}  // namespace wavelens::gpu
