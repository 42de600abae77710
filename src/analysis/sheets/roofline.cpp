#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/gpu/roofs.hpp"
#include "analysis/report.hpp"
#include "format/gpu_counters.hpp"

namespace wavelens::analysis {
namespace {

using namespace roofs;
using Kind = SheetColumn::Kind;

constexpr std::string_view kMemory = "memory";

// Its roof is that which leaves it the least room, and is known only if all that it could reach are.
SheetRow row_of(const Kernel& kernel, std::string_view name) {
  const double seconds = static_cast<double>(kernel.time) / 1e9;
  double flops = 0;
  for (const Demand& each : kernel.arithmetic) flops += each.amount;
  const Demand* hardest = std::ranges::max_element(kernel.arithmetic, {}, &Demand::least_seconds);
  const bool is_memory = kernel.memory.least_seconds() >= hardest->least_seconds();
  const double least_seconds = (is_memory ? kernel.memory : *hardest).least_seconds();
  const bool has_roof = least_seconds > 0 && !kernel.memory.lacks_roof() &&
                        std::ranges::none_of(kernel.arithmetic, &Demand::lacks_roof);
  const std::string_view roof = is_memory ? kMemory : format::kArithmetics[hardest - kernel.arithmetic];
  return {
      {{kernel.time, "ns"},
       {kernel.launches, "count"},
       Datum::real(flops / seconds / 1e9, ""),
       Datum::real(kernel.memory.amount / seconds, "bytes/s"),
       Datum::real(kernel.memory.amount > 0 ? std::optional(flops / kernel.memory.amount) : std::nullopt, ""),
       Datum::real(has_roof ? std::optional(100 * least_seconds / seconds) : std::nullopt, "%"),
       has_roof ? roof : "",
       name},
      kernel.time};
}

SheetList roofs_of(const std::map<model::StringId, Kernel>& kernels) {
  Kernel all;
  for (const auto& [name, kernel] : kernels) {
    all.memory.add(0, kernel.memory.peak);
    for (size_t i = 0; i < kArithmeticCount; ++i) all.arithmetic[i].add(0, kernel.arithmetic[i].peak);
  }
  SheetList list{"roofs",
                 "The most that the GPU can do",
                 {{"roof", "Roof", Kind::kText},
                  {"gflops", "GFLOP/s"},
                  {"bandwidth", "Bandwidth"},
                  {"intensity", "Reached from FLOP/byte"}}};
  list.is_ranked = true;
  const double bandwidth = all.memory.peak;
  if (bandwidth > 0) list.rows.push_back({{kMemory, {}, Datum::real(bandwidth, "bytes/s"), {}}, 1});
  for (size_t i = 0; i < kArithmeticCount; ++i) {
    const double peak = all.arithmetic[i].peak;
    if (peak <= 0) continue;
    list.rows.push_back({{format::kArithmetics[i],
                          Datum::real(peak / 1e9, ""),
                          {},
                          bandwidth > 0 ? Datum::real(peak / bandwidth, "") : Datum()},
                         1});
  }
  return list;
}

Sheet roofline_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  const std::map<model::StringId, Kernel> kernels = kernels_of(selection);
  SheetList list{"rows",
                 "By kernel, from the one that took longest",
                 {{"time", "Time"},
                  {"count", "Launches", Kind::kNumber, 2},
                  {"gflops", "GFLOP/s"},
                  {"bandwidth", "Bandwidth", Kind::kNumber, 1},
                  {"intensity", "FLOP/byte"},
                  {"percent_of_roof", "Of roof"},
                  {"roof", "Nearest roof", Kind::kText},
                  {"kernel", "Kernel", Kind::kFunction}}};
  for (const auto& [name, kernel] : kernels) list.rows.push_back(row_of(kernel, run.strings[name]));
  Sheet sheet(run);
  sheet.heading = "Roofline of GPU kernels";
  sheet.lists = {std::move(list), roofs_of(kernels)};
  if (!has_roofline(run)) {
    sheet.note = what_is_missing(run);
  } else if (sheet.lists[1].rows.empty() && !kernels.empty()) {
    sheet.note =
        "The GPU's peaks are not known. For AMD's, put ROCm Compute Profiler's roofline.csv beside the "
        "counters.";
  } else {
    sheet.note =
        "Bytes are those of the GPU's memory, past its caches. A kernel near its roof gains only from fewer "
        "bytes or operations. One far below it is waiting, and --gpu-pc-sampling shows for what.";
  }
  return sheet;
}

}  // namespace

const SheetView kRooflineSheet{has_roofline, roofline_sheet};

}  // namespace wavelens::analysis
