// What the user asked to have measured inside a GPU's kernels.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "format/session.hpp"

namespace wavelens::record {

class KernelFilter;

struct CounterRequest {
  std::vector<std::string> names;  // of counters and presets, each once
  // These narrow which kernels are counted. An empty one keeps all.
  std::vector<std::string> kernels;  // parts of names
  std::vector<uint32_t> gpus;        // as the process numbers them
  uint64_t first_dispatch = 0;       // among all of a process's launches, from 0
  uint64_t last_dispatch = UINT64_MAX;
};

struct GpuDetailOptions {
  static constexpr uint64_t kDefaultSampleCycles = 16384;

  ring::GpuDetail kind = ring::GpuDetail::kNone;
  bool is_sampling_continuous = false;
  uint64_t sample_cycles = kDefaultSampleCycles;
  CounterRequest counters;
  int64_t counter_interval_ns = 0;
};

// For the probes: see format/gpu_plan.hpp.
std::string gpu_plan(const GpuDetailOptions& options, const KernelFilter& filter);

}  // namespace wavelens::record
