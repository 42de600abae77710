// The SDK's agents: processors and GPUs.
#pragma once

#include "probes/rocm/sdk.hpp"

namespace wavelens::rocm {

struct Gpu {
  static constexpr uint32_t kHidden = UINT32_MAX;

  uint64_t handle;
  gpu::DeviceKey key;
  const rocprofiler_agent_v0_t* agent;
  uint32_t ordinal;  // among those that HIP sees, or kHidden
  bool is_described;
};

bool find_gpus();
std::span<const Gpu> all_gpus();
bool is_in_use(const Gpu& device);

// Null for a processor. The recorder is told of a GPU only now, so it reads no counters of those left alone.
const Gpu* use_gpu(rocprofiler_agent_id_t agent);
const Gpu* use_gpu_at(gpu::DeviceKey key);
// For what happens on the host alone: the last that was used, or else HIP's first. Null if there is none.
const Gpu* use_current_gpu();

struct Registers {
  int64_t vector = -1;
  int64_t accumulation = 0;
  int64_t scalar = -1;
};

// Fills in the registers and the occupancy.
void complete_launch(gpu::Launch& launch, const Registers& registers, const Gpu& device);

}  // namespace wavelens::rocm
