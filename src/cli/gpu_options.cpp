#include "cli/gpu_options.hpp"

#include <fmt/core.h>

#include <bit>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "record/gpu/counter_input.hpp"

namespace wavelens::cli {
namespace {

// A default for the first may stand in a file or a variable, for the runs that have the second.
void check_companion(const Arguments& arguments, const char* option, const char* companion) {
  if (!arguments.has(option) || arguments.origins.contains(option) || arguments.has(companion)) return;
  throw UsageError(fmt::format("--{} is a setting of --{}", option, companion),
                   fmt::format("Add --{}.", companion));
}

uint64_t sample_cycles_from(const Arguments& arguments) {
  const double cycles = arguments.number("gpu-sample-cycles", 32, 1U << 31)
                            .value_or(record::GpuDetailOptions::kDefaultSampleCycles);
  const auto whole = static_cast<uint64_t>(cycles);
  if (static_cast<double>(whole) != cycles || !std::has_single_bit(whole))
    arguments.refuse("gpu-sample-cycles",
                     fmt::format("Give a power of two, such as {}.", std::bit_floor(whole)));
  return whole;
}

}  // namespace

std::vector<Option> gpu_detail_options() {
  return {
      {"gpu-pc-sampling",
       0,
       "MODE",
       "Sample the instructions of kernels, with why they stall\n(default: serial)",
       {"serial", "continuous"},
       false,
       "serial"},
      {"gpu-sample-cycles", 0, "N", "The GPU's cycles between two of those samples (default: 16384)"},
      {"gpu-counters", 0, "LIST|FILE",
       "Count these for each kernel: 'overview', names from\n'wavelens list --gpu', or an input file of "
       "rocprof's"},
      {"gpu-counter-interval", 0, "TIME", "Read them for the whole GPU this often instead"},
  };
}

record::GpuDetailOptions gpu_detail_from(const Arguments& arguments) {
  record::GpuDetailOptions options;
  check_companion(arguments, "gpu-sample-cycles", "gpu-pc-sampling");
  check_companion(arguments, "gpu-counter-interval", "gpu-counters");
  if (arguments.has("no-gpu") || arguments.has("pid")) return options;
  if (arguments.has("gpu-pc-sampling") && arguments.has("gpu-counters")) {
    throw UsageError(fmt::format("{} and {} need the same hardware", arguments.spelling("gpu-pc-sampling"),
                                 arguments.spelling("gpu-counters")),
                     "Make a recording for each.");
  }
  if (const auto mode = arguments.value("gpu-pc-sampling")) {
    options.kind = ring::GpuDetail::kPcSamples;
    options.is_sampling_continuous = mode == "continuous";
    options.sample_cycles = sample_cycles_from(arguments);
  }
  if (const auto counters = arguments.value("gpu-counters")) {
    options.counters = record::counter_request_from(*counters, arguments.spelling("gpu-counters"));
    options.counter_interval_ns =
        arguments.duration_ns("gpu-counter-interval", 100 * kMicrosecond).value_or(0);
    options.kind = options.counter_interval_ns != 0 ? ring::GpuDetail::kDeviceCounters
                                                    : ring::GpuDetail::kKernelCounters;
  }
  return options;
}

}  // namespace wavelens::cli
