#include <algorithm>
#include <map>

#include "analysis/gpu/counter_names.hpp"
#include "analysis/report.hpp"
#include "format/gpu_counters.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

struct Readings {
  int64_t count = 0;
  double sum = 0;
  double least = 0;
  double most = 0;
  double time = 0;  // of the launches that have it
  double sum_by_time = 0;

  void add(double value, int64_t duration) {
    time += static_cast<double>(duration);
    sum_by_time += value * static_cast<double>(duration);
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

bool has_gpu_counters(const model::Run& run) {
  return !kernel_counter_names(run).empty();
}

std::map<model::StringId, KernelCounters> counters_by_kernel(const Selection& selection) {
  const std::set<model::StringId> names = kernel_counter_names(selection.run());
  std::map<model::StringId, KernelCounters> kernels;
  selection.for_each_gpu_work([&](const model::Span& span, const SpanValues& values) {
    if (selection.run().strings[span.category] != format::category::kKernel) return;
    KernelCounters& kernel = kernels[span.name];
    model::add_to(kernel.time, span.duration);
    for (const model::SpanValue& value : values.all()) {
      if (names.contains(value.name)) kernel.by_name[value.name].add(value.number(), span.duration);
    }
  });
  return kernels;
}

using Kernels = std::map<model::StringId, KernelCounters>;

// The common values of one kernel. Each is empty if it was not counted.
struct Overview {
  const model::Run& run;
  const KernelCounters& kernel;

  const Readings* find(std::string_view name) const {
    const std::optional<model::StringId> id = run.strings.find(name);
    const auto found = id ? kernel.by_name.find(*id) : kernel.by_name.end();
    return found == kernel.by_name.end() ? nullptr : &found->second;
  }
  Datum percent(std::string_view name) const {
    const Readings* each = find(name);
    if (each == nullptr) return {};
    return Datum::real(
        each->time > 0 ? each->sum_by_time / each->time : each->sum / static_cast<double>(each->count), "%");
  }
  std::optional<double> per_second(std::string_view name) const {
    const Readings* each = find(name);
    return each != nullptr && each->time > 0 ? std::optional(each->sum / each->time * 1e9) : std::nullopt;
  }
  Datum bandwidth() const {
    const std::optional<double> read = per_second(format::kernel_value::kReadBytes);
    const std::optional<double> written = per_second(format::kernel_value::kWrittenBytes);
    return read && written ? Datum::real(*read + *written, "bytes/s") : Datum();
  }
  Datum gflops() const {
    std::optional<double> sum;
    for (const std::string_view arithmetic : format::kArithmetics) {
      if (const auto rate = per_second(std::string(format::kernel_value::kFlopsPrefix).append(arithmetic)))
        sum = sum.value_or(0) + *rate / 1e9;
    }
    return Datum::real(sum, "");
  }
  Datum spills() const {
    const Readings* each = find(format::kernel_value::kSpillBytes);
    return each == nullptr ? Datum() : Datum::real(each->sum / static_cast<double>(each->count), "bytes");
  }
};

SheetList overview_list(const model::Run& run, const Kernels& kernels) {
  namespace value = format::kernel_value;
  SheetList list{"overview",
                 "Overview, from the kernel that took longest",
                 {{"time", "Time"},
                  {"achieved_occupancy", "Occupancy"},
                  {"bandwidth", "Bandwidth"},
                  {"gflops", "GFLOP/s", Kind::kNumber, 1},
                  {"l1_hits", "L1 hits", Kind::kNumber, 3},
                  {"l2_hits", "L2 hits", Kind::kNumber, 1},
                  {"bank_conflicts", "Conflicts", Kind::kNumber, 1},
                  {"spill_bytes", "Spills", Kind::kNumber, 2},
                  {"matrix_busy", "Matrix", Kind::kNumber, 2},
                  {"kernel", "Kernel", Kind::kFunction}}};
  for (const auto& [name, kernel] : kernels) {
    const Overview of{run, kernel};
    SheetRow row{{{kernel.time, "ns"},
                  of.percent(value::kAchievedOccupancy),
                  of.bandwidth(),
                  of.gflops(),
                  of.percent(value::kL1Hits),
                  of.percent(value::kL2Hits),
                  of.percent(value::kBankConflicts),
                  of.spills(),
                  of.percent(value::kMatrixBusy),
                  run.strings[name]},
                 std::max<int64_t>(kernel.time, 1)};
    const auto is_known = [](const Datum& cell) { return std::holds_alternative<double>(cell.value); };
    if (std::ranges::any_of(row.cells, is_known)) list.rows.push_back(std::move(row));
  }
  return list;
}

SheetList counter_list(const model::Run& run, const Kernels& kernels) {
  SheetList list{"rows",
                 "By kernel, from the one that took longest",
                 {{"counter", "Counter", Kind::kFunction},  // as long, and told apart likewise
                  {"mean", "Mean"},
                  {"min", "Min", Kind::kNumber, 3},
                  {"max", "Max", Kind::kNumber, 3},
                  {"sum", "Sum", Kind::kNumber, 2},
                  {"count", "Launches", Kind::kNumber, 1},
                  {"kernel", "Kernel", Kind::kFunction}}};
  for (const auto& [kernel, counters] : kernels) {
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
  return list;
}

Sheet gpu_counters_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  const Kernels kernels = counters_by_kernel(selection);
  Sheet sheet(run);
  sheet.heading = "Counters of GPU kernels";
  sheet.note = has_gpu_counters(run)
                   ? "The SQL table span_values has them for each launch."
                   : "The recording has no counters of GPU kernels. Record with --gpu-counters overview.";
  sheet.lists = {counter_list(run, kernels)};
  SheetList overview = overview_list(run, kernels);
  if (overview.rows.empty()) return sheet;
  // People get the overview first, and CSV holds the counters all the same.
  sheet.lists = {sheet.lists[0], std::move(overview), sheet.lists[0]};
  sheet.lists[0].title.clear();
  sheet.lists[2].name.clear();
  sheet.add_note("In the overview, a dash is zero, and a blank was not counted or does not apply.");
  return sheet;
}

}  // namespace

const SheetView kGpuCountersSheet{has_gpu_counters, gpu_counters_sheet};

}  // namespace wavelens::analysis
