// What the user asked to have measured inside a GPU's kernels.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "format/session.hpp"

namespace wavelens::record {

class CounterPasses;
class KernelFilter;

struct CounterRequest {
  std::vector<std::string> names;  // of counters and presets, each once
  // These narrow which kernels are counted. An empty one keeps all.
  std::vector<std::string> kernels;  // parts of names
  std::vector<uint32_t> gpus;        // as the process numbers them
  uint64_t first_dispatch = 0;       // among all of a process's launches, from 0
  uint64_t last_dispatch = UINT64_MAX;
};

struct ThreadTraceRequest {
  std::vector<uint32_t> engines = {0};
  uint32_t unit = 1;
  std::optional<uint32_t> simd;
  uint64_t buffer_bytes = uint64_t{128} << 20;
};

struct GpuDetailOptions {
  ring::GpuDetail kind = ring::GpuDetail::kNone;
  std::string sampling_mode;
  uint64_t sample_cycles = 0;  // 0 for the vendor's default
  CounterRequest counters;
  int64_t counter_interval_ns = 0;
  CounterPasses* passes = nullptr;  // if the program is run once for each
  ThreadTraceRequest trace;
};

// For the probes: see format/gpu_plan.hpp.
std::string gpu_plan(const GpuDetailOptions& options, const KernelFilter& filter);

}  // namespace wavelens::record
