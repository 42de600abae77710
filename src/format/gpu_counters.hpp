// What a GPU's hardware counters mean, in one vocabulary for all vendors. Recorder and importers store these
// values beside the vendor's own, so that no view knows those. Scripts rely on the names: never change one.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/gpu_records.hpp"

namespace wavelens::format {

// Values of a kernel's span. One is absent unless all that it is worked out from was counted.
namespace kernel_value {
constexpr std::string_view kAchievedOccupancy = "achieved_occupancy_percent";
constexpr std::string_view kReadBytes = "dram_read_bytes";
constexpr std::string_view kWrittenBytes = "dram_write_bytes";
constexpr std::string_view kL1Hits = "l1_hit_percent";
constexpr std::string_view kL2Hits = "l2_hit_percent";
constexpr std::string_view kBankConflicts = "bank_conflict_percent";
constexpr std::string_view kSpillBytes = "spill_bytes";
constexpr std::string_view kMatrixBusy = "matrix_busy_percent";
constexpr std::string_view kInstructions = "wave_instructions";
constexpr std::string_view kPeakBandwidth = "peak_dram_bytes_per_second";
// One of kArithmetics follows each.
constexpr std::string_view kFlopsPrefix = "flops_";
constexpr std::string_view kPeakFlopsPrefix = "peak_flops_";  // in a second
}  // namespace kernel_value

constexpr std::string_view kArithmetics[] = {"fp16",        "fp32",        "fp64",       "matrix_fp8",
                                             "matrix_fp16", "matrix_fp32", "matrix_fp64"};

struct CounterMeaning {
  std::string name;
  std::string unit;
  std::string description;
};

// The values of kernels, or the counters of a whole device, that the preset gives.
std::vector<CounterMeaning> common_counters(bool is_over_time);

constexpr std::string_view kCounterPreset = "overview";

// The vendor's counters that it asks for. No one chip has them all.
std::vector<std::string> preset_counters(ring::GpuSource source, bool is_over_time);

// Of one of the preset's counters over time. Any other keeps its own.
std::string_view name_over_time(std::string_view vendor_name);

using CounterValues = std::map<std::string, double, std::less<>>;

// What AMD's counters do not tell of their GPU.
struct CountedGpu {
  std::string target;  // such as "gfx942"
  double waves_per_unit = 0;
  CounterValues peaks;  // by the names above
};

// NaN for one that was not counted.
using CounterLookup = std::function<double(std::string_view vendor_name)>;

CounterValues common_values(const CounterLookup& counter, const CountedGpu& gpu);
// Of what a whole GPU of AMD's counted in so many seconds.
CounterValues amd_values_over_time(const CounterLookup& counter, double seconds);

}  // namespace wavelens::format
