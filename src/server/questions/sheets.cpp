#include "server/questions/sheets.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "server/questions/questions.hpp"

namespace wavelens::server {
namespace {

using analysis::Datum;
using analysis::Sheet;
using analysis::SheetList;
using Kind = analysis::SheetColumn::Kind;

bool is_table(const analysis::View& view) {
  return view.sheet != nullptr || view.name == analysis::views::kKernels ||
         view.name == analysis::views::kThreads;
}

Datum shape_part(const analysis::KernelRow& row, size_t place, std::string_view unit) {
  return row.shape_count == 0 || row.shape[place] < 0 ? Datum() : Datum(row.shape[place], unit);
}

Datum extent(const analysis::KernelRow& row, size_t x) {
  if (row.shape_count == 0 || row.shape[x] < 0) return {};
  return fmt::format("{}×{}×{}", row.shape[x], row.shape[x + 1], row.shape[x + 2]);
}

Sheet kernels_sheet(const model::Run& run, const analysis::KernelsView& view) {
  SheetList kernels{"rows",
                    "By name",
                    {{"name", "Kernel or copy", Kind::kFunction},
                     {"total", "Total"},
                     {"percent", "%"},
                     {"count", "Count"},
                     {"mean", "Mean"},
                     {"deviation", "Deviation"},
                     {"min", "Min"},
                     {"max", "Max"},
                     {"occupancy_percent", "Occupancy"},
                     {"grid", "Grid"},
                     {"block", "Block"},
                     {"registers", "Registers"},
                     {"shared_bytes", "Shared"},
                     {"bytes", "Bytes"}}};
  SheetList launches{"launches",
                     "By call path",
                     {{"name", "Kernel or copy", Kind::kFunction},
                      {"total", "Total"},
                      {"percent", "%"},
                      {"count", "Count"},
                      {"path", "Launched from", Kind::kCallPath}}};
  for (const analysis::KernelRow& row : view.rows) {
    const analysis::SpanStatistics& all = row.statistics;
    const std::string_view name = run.function_of(row.frame);
    kernels.rows.push_back({{name,
                             {all.total, "ns"},
                             Datum::share(all.total, view.total),
                             {all.count, "count"},
                             {all.mean(), "ns"},
                             Datum::real(all.deviation(), "ns"),
                             {all.durations.low, "ns"},
                             {all.durations.high, "ns"},
                             Datum::real(all.occupancy_percent(), "%"),
                             extent(row, analysis::kGridX),
                             extent(row, analysis::kBlockX),
                             shape_part(row, analysis::kRegisters, "count"),
                             shape_part(row, analysis::kSharedBytes, "bytes"),
                             all.bytes < 0 ? Datum() : Datum(all.bytes, "bytes")}});
    for (const auto& [merged, some, heaviest] : row.launches) {
      const analysis::PathId path = view.paths->exactly(heaviest.stack);
      launches.rows.push_back(
          {{name, {some.total, "ns"}, Datum::share(some.total, view.total), {some.count, "count"}, path},
           some.total});
    }
  }
  kernels.left_out = view.left_out;
  launches.has_brief_paths = true;
  launches.rank({.rows = kMostTableRows});

  Sheet sheet(run);
  sheet.paths = view.paths;
  sheet.heading = "GPU kernels, copies and memsets";
  sheet.note = "A kernel's grid, block, registers and shared memory are those that took most of its time.";
  sheet.fields = {{"", "GPU time", {view.total, "ns"}}, {"", "Count", {view.events, "count"}}};
  sheet.lists = {std::move(kernels), std::move(launches)};
  return sheet;
}

Sheet threads_sheet(const model::Run& run, const analysis::ThreadsView& view) {
  SheetList list{"rows",
                 "By thread",
                 {{"thread", "Thread", Kind::kText},
                  {"value", "CPU time"},
                  {"percent", "%"},
                  {"tid", "TID"},
                  {"process", "Process", Kind::kText},
                  {"pid", "PID"},
                  {"track"},
                  {"hottest_function", "Hottest function", Kind::kFunction}},
                 {},
                 view.left_out};
  for (const analysis::ThreadRow& row : view.rows) {
    const format::Process& process = run.process_of(row.track);
    list.rows.push_back({{run.tracks[row.track].name,
                          {row.value, "ns"},
                          Datum::share(row.value, view.total),
                          Datum::id(run.tracks[row.track].tid),
                          process.name,
                          Datum::id(process.pid),
                          Datum::id(row.track, 0),
                          run.function_of(row.hottest)}});
  }
  Sheet sheet(run);
  sheet.heading = "CPU time of each thread";
  sheet.fields = {{"", "CPU time", {view.total, "ns"}}};
  sheet.lists = {std::move(list)};
  return sheet;
}

}  // namespace

std::vector<analysis::View> tables_with_data(const model::Run& run) {
  std::vector<analysis::View> tables;
  for (const analysis::View& view : analysis::all_views()) {
    if (!is_table(view) || (view.sheet != nullptr && !view.sheet->has_data(run))) continue;
    if (view.sheet == &analysis::kSpreadSheet) continue;    // the page's own trees show it
    if (view.sheet == &analysis::kFindingsSheet) continue;  // and its overview these
    if (view.name != analysis::views::kKernels || !run.gpu_frames.empty()) tables.push_back(view);
  }
  // On a GPU run, its tables matter most.
  std::stable_partition(tables.begin(), tables.end(), [&](const analysis::View& view) {
    return view.name != analysis::views::kThreads || run.gpu_frames.empty();
  });
  return tables;
}

Sheet make_table(const model::Run& run, std::string_view view, const analysis::Filter& filter) {
  if (!is_table(analysis::find_view(view)))
    throw UsageError(fmt::format("'{}' is no table", view), "Choose one from the list.");
  analysis::Report report = make_report(
      run, analysis::ReportRequest{.view = view, .filter = filter, .limits = {.rows = kMostTableRows}});
  if (const auto* kernels = std::get_if<analysis::KernelsView>(&report.content))
    return kernels_sheet(run, *kernels);
  if (const auto* threads = std::get_if<analysis::ThreadsView>(&report.content))
    return threads_sheet(run, *threads);
  return std::get<Sheet>(std::move(report.content));
}

}  // namespace wavelens::server
