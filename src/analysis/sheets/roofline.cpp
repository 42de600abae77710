#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/report.hpp"
#include "format/gpu_counters.hpp"

namespace wavelens::analysis {
namespace {

namespace value = format::kernel_value;
using Kind = SheetColumn::Kind;

constexpr size_t kArithmeticCount = std::size(format::kArithmetics);
constexpr std::string_view kMemory = "memory";

// Bytes, or operations of one kind.
struct Demand {
  double amount = 0;
  double peak = 0;  // in a second; 0 if unknown

  void add(double more, double its_peak) {
    amount += more;
    peak = std::max(peak, its_peak);
  }
  double least_seconds() const { return peak > 0 ? amount / peak : 0; }
  bool lacks_roof() const { return amount > 0 && peak <= 0; }
};

// Of the launches that have both bytes and operations.
struct Kernel {
  int64_t launches = 0;
  int64_t time = 0;
  Demand memory;
  Demand arithmetic[kArithmeticCount];
};

// The ids of the values that are needed, where the run has them.
struct Names {
  using Id = std::optional<model::StringId>;

  explicit Names(const model::Run& run) {
    const auto find = [&](std::string_view first, std::string_view second = {}) {
      const Id id = run.strings.find(std::string(first).append(second));
      return id && run.kernel_value_names.contains(*id) ? id : std::nullopt;
    };
    read = find(value::kReadBytes);
    written = find(value::kWrittenBytes);
    peak_bandwidth = find(value::kPeakBandwidth);
    for (size_t i = 0; i < kArithmeticCount; ++i) {
      flops[i] = find(value::kFlopsPrefix, format::kArithmetics[i]);
      peak_flops[i] = find(value::kPeakFlopsPrefix, format::kArithmetics[i]);
    }
  }

  Id read;
  Id written;
  Id peak_bandwidth;
  Id flops[kArithmeticCount];
  Id peak_flops[kArithmeticCount];
};

bool has_roofline(const model::Run& run) {
  const Names names(run);
  return names.read && names.written && std::ranges::any_of(names.flops, &Names::Id::has_value);
}

std::map<model::StringId, Kernel> kernels_of(const Selection& selection) {
  const Names names(selection.run());
  std::map<model::StringId, Kernel> kernels;
  selection.for_each_gpu_work([&](const model::Span& span, const SpanValues& values) {
    const std::span<const model::SpanValue> all = values.all();
    const auto number = [&](Names::Id name) -> std::optional<double> {
      const auto found = name ? std::ranges::find(all, *name, &model::SpanValue::name) : all.end();
      return found == all.end() ? std::nullopt : std::optional(found->number());
    };
    const auto is_there = [&](Names::Id name) { return number(name).has_value(); };
    if (span.duration <= 0 || !is_there(names.read) || !is_there(names.written) ||
        std::ranges::none_of(names.flops, is_there))
      return;
    Kernel& kernel = kernels[span.name];
    ++kernel.launches;
    model::add_to(kernel.time, span.duration);
    kernel.memory.add(*number(names.read) + *number(names.written), number(names.peak_bandwidth).value_or(0));
    for (size_t i = 0; i < kArithmeticCount; ++i)
      kernel.arithmetic[i].add(number(names.flops[i]).value_or(0), number(names.peak_flops[i]).value_or(0));
  });
  return kernels;
}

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

std::string what_is_missing(const model::Run& run) {
  const Names names(run);
  std::vector<std::string_view> missing;
  if (!names.read) missing.emplace_back("the bytes read");
  if (!names.written) missing.emplace_back("the bytes written");
  if (std::ranges::none_of(names.flops, &Names::Id::has_value)) missing.emplace_back("the operations");
  return fmt::format("The counters do not tell {}. {}", fmt::join(missing, " or "),
                     run.is_imported()
                         ? "On AMD's GPUs, bytes need TCC_EA's RDREQ and WRREQ of every size, up to "
                           "RDREQ_128B where there is one, and operations need the SQ_INSTS_VALU counters."
                         : "Record with --gpu-counters overview.");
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
