#include <algorithm>
#include <map>

#include "analysis/report.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

struct Readings {
  int64_t count = 0;
  double sum = 0;
  double least = 0;
  double most = 0;

  void add(double value) {
    least = count == 0 ? value : std::min(least, value);
    most = count == 0 ? value : std::max(most, value);
    sum += value;
    ++count;
  }
};

struct KernelCounters {
  int64_t time = 0;
  std::map<model::StringId, Readings> by_name;
};

// Those of a kernel's values that do not just describe its launch.
std::set<model::StringId> counter_names(const model::Run& run) {
  namespace value = format::span_value;
  std::set<model::StringId> names = run.kernel_value_names;
  for (const std::string_view known :
       {value::kGrid[0], value::kGrid[1], value::kGrid[2], value::kBlock[0], value::kBlock[1],
        value::kBlock[2], value::kRegisters, value::kScalarRegisters, value::kSharedBytes,
        value::kScratchBytes, value::kOccupancyPercent, value::kCommunication, value::kFromGraph}) {
    if (const std::optional<model::StringId> id = run.strings.find(known)) names.erase(*id);
  }
  return names;
}

bool has_gpu_counters(const model::Run& run) {
  return !counter_names(run).empty();
}

std::map<model::StringId, KernelCounters> counters_by_kernel(const Selection& selection) {
  const std::set<model::StringId> names = counter_names(selection.run());
  std::map<model::StringId, KernelCounters> kernels;
  selection.for_each_gpu_work([&](const model::Span& span, const SpanValues& values) {
    if (selection.run().strings[span.category] != format::category::kKernel) return;
    KernelCounters& kernel = kernels[span.name];
    model::add_to(kernel.time, span.duration);
    for (const model::SpanValue& value : values.all()) {
      if (names.contains(value.name)) kernel.by_name[value.name].add(value.number());
    }
  });
  return kernels;
}

Sheet gpu_counters_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  SheetList list{"rows",
                 "By kernel, from the one that took longest",
                 {{"counter", "Counter", Kind::kText},
                  {"mean", "Mean"},
                  {"min", "Min", Kind::kNumber, 3},
                  {"max", "Max", Kind::kNumber, 3},
                  {"sum", "Sum", Kind::kNumber, 2},
                  {"count", "Launches", Kind::kNumber, 1},
                  {"kernel", "Kernel", Kind::kFunction}}};
  for (const auto& [kernel, counters] : counters_by_kernel(selection)) {
    for (const auto& [name, each] : counters.by_name) {
      list.rows.push_back({{run.strings[name],
                            Datum::real(each.sum / static_cast<double>(each.count), ""),
                            Datum::real(each.least, ""),
                            Datum::real(each.most, ""),
                            Datum::real(each.sum, ""),
                            {each.count, "count"},
                            run.strings[kernel]},
                           std::max<int64_t>(counters.time, 1)});
    }
  }
  Sheet sheet(run);
  sheet.heading = "Counters of GPU kernels";
  sheet.note = has_gpu_counters(run) ? "The SQL table span_values has them for each launch."
                                     : "The recording has no counters of GPU kernels.";
  sheet.lists = {std::move(list)};
  return sheet;
}

}  // namespace

const SheetView kGpuCountersSheet{has_gpu_counters, gpu_counters_sheet};

}  // namespace wavelens::analysis
