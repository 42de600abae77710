#include "analysis/report.hpp"
#include "analysis/sheets/path_lists.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {
namespace {

namespace category = format::category;
using Kind = SheetColumn::Kind;
using ByName = std::map<model::StringId, SpanStatistics>;
using ByPath = std::map<std::pair<model::StringId, PathId>, SpanStatistics>;

bool has_calls(const model::Run& run) {
  return run.has_spans(category::kGpuApi) || run.has_spans(category::kCollective);
}

SheetList name_list(const model::Run& run, std::string name, std::string title, const ByName& by_name) {
  SheetList list{std::move(name),
                 std::move(title),
                 {{"total", "Total"},
                  {"percent", "%", Kind::kNumber, 3},
                  {"count", "Count", Kind::kNumber, 1},
                  {"mean", "Mean", Kind::kNumber, 4},
                  {"deviation", "Deviation", Kind::kNumber, 7},
                  {"min", "Min", Kind::kNumber, 6},
                  {"max", "Max", Kind::kNumber, 5},
                  {"bytes", "Bytes", Kind::kNumber, 2},
                  {"name", "Call", Kind::kFunction}}};
  int64_t total = 0;
  for (const auto& [id, calls] : by_name) model::add_to(total, calls.total);
  for (const auto& [id, calls] : by_name) {
    list.rows.push_back({{{calls.total, "ns"},
                          Datum::share(calls.total, total),
                          {calls.count, "count"},
                          {calls.mean(), "ns"},
                          Datum::real(calls.deviation(), "ns"),
                          {calls.durations.low, "ns"},
                          {calls.durations.high, "ns"},
                          calls.bytes >= 0 ? Datum(calls.bytes, "bytes") : Datum(),
                          run.strings[id]},
                         calls.total});
  }
  return list;
}

SheetList path_list(const model::Run& run, const ByPath& by_path, int64_t total) {
  SheetList paths{"paths",
                  "By call path",
                  {{"total", "Total"},
                   {"percent", "%", Kind::kNumber, 2},
                   {"count", "Count", Kind::kNumber, 1},
                   {"name", "Call", Kind::kText},
                   {"path", "Call path", Kind::kCallPath}}};
  for (const auto& [key, some] : by_path) {
    paths.rows.push_back({{{some.total, "ns"},
                           Datum::share(some.total, total),
                           {some.count, "count"},
                           run.strings[key.first],
                           key.second},
                          some.total});
  }
  return paths;
}

Sheet gpu_api_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  ByName calls;
  ByName collectives;
  ByPath by_path;
  SpanStatistics total;
  int64_t waiting = 0;
  selection.for_each_span(category::kGpuApi, [&](const model::Span& span, const SpanValues& values) {
    calls[span.name].add(span);
    by_path[{span.name, sheet.paths->of(span.stack == 0 ? model::kMissingStack : span.stack)}].add(span);
    total.add(span);
    if (values.find(format::span_value::kSynchronizes)) model::add_to(waiting, span.duration);
  });
  selection.for_each_span(category::kCollective, [&](const model::Span& span, const SpanValues&) {
    collectives[span.name].add(span);
  });

  const auto time = [&](int64_t ns) { return has_calls(run) ? Datum(ns, "ns") : Datum(); };
  sheet.heading = "Wall time in calls of GPU runtimes, summed over threads";
  sheet.note = has_calls(run)
                   ? "A call inside another counts twice. Those that neither submit work, wait nor "
                     "manage memory are recorded only with --gpu-api all."
                   : "The recording has no calls of a GPU runtime.";
  sheet.fields = {{"api_time", "In calls", time(total.total)},
                  {"synchronization_time", "  that only wait for a device", time(waiting)}};
  sheet.lists = {name_list(run, "rows", "By name", calls),
                 name_list(run, "collectives", "Collectives, whose calls only start them", collectives)};
  add_path_lists(sheet, run, by_path, [&](const ByPath& some) { return path_list(run, some, total.total); });
  if (has_calls(run)) sheet.main = {"", "ns", {total.total, "ns"}, total.count};
  return sheet;
}

}  // namespace

const SheetView kGpuApiSheet{has_calls, gpu_api_sheet};

}  // namespace wavelens::analysis
