#include "record/gpu/detail_options.hpp"

#include <fmt/core.h>

#include "format/gpu_counters.hpp"
#include "format/gpu_plan.hpp"
#include "record/gpu/counter_passes.hpp"
#include "record/gpu/kernel_filter.hpp"

namespace wavelens::record {
namespace {

namespace key = ring::plan;

std::string counter_lines(const CounterRequest& request, bool is_over_time) {
  std::string lines;
  for (const std::string& name : request.names) {
    if (name != format::kCounterPreset) {
      lines += fmt::format("{} {}\n", key::kCounter, name);
      continue;
    }
    for (const ring::GpuSource source : {ring::GpuSource::kCuda, ring::GpuSource::kRocm}) {
      for (const std::string& each : format::preset_counters(source, is_over_time))
        lines += fmt::format("{} {}\n", ring::kGpuSourceNames[static_cast<size_t>(source)], each);
    }
  }
  for (const std::string& part : request.kernels) lines += fmt::format("{} {}\n", key::kKernelPart, part);
  for (const uint32_t gpu : request.gpus) lines += fmt::format("{0} {1} {1}\n", key::kGpu, gpu);
  return lines + fmt::format("{} {} {}\n", key::kDispatches, request.first_dispatch, request.last_dispatch);
}

std::string trace_lines(const ThreadTraceRequest& request, const KernelFilter& filter) {
  std::string lines =
      fmt::format("{} {}\n{} {}\n", key::kUnit, request.unit, key::kBufferBytes, request.buffer_bytes);
  for (const uint32_t engine : request.engines) lines += fmt::format("{} {}\n", key::kEngine, engine);
  if (request.simd) lines += fmt::format("{} {}\n", key::kSimd, *request.simd);
  if (!filter.numbers_launches()) lines += fmt::format("{} 1 1\n", key::kLaunches);
  return lines + filter.plan();
}

}  // namespace

std::string gpu_plan(const GpuDetailOptions& options, const KernelFilter& filter) {
  switch (options.kind) {
    case ring::GpuDetail::kPcSamples:
      return fmt::format("{} 1\n", options.sampling_mode) +
             (options.sample_cycles != 0 ? fmt::format("{} {}\n", key::kSampleCycles, options.sample_cycles)
                                         : "");
    case ring::GpuDetail::kThreadTrace:
      return trace_lines(options.trace, filter);
    case ring::GpuDetail::kKernelCounters:
      return counter_lines(options.counters, false) + filter.plan() +
             (options.passes != nullptr ? fmt::format("{} {}\n", key::kPass, options.passes->current()) : "");
    case ring::GpuDetail::kDeviceCounters:
      return counter_lines(options.counters, true) +
             fmt::format("{} {}\n", key::kInterval, options.counter_interval_ns);
    default:
      return "";
  }
}

}  // namespace wavelens::record
