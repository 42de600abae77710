#include "analysis/report.hpp"
#include "analysis/sheets/call_lists.hpp"
#include "analysis/sheets/path_lists.hpp"
#include "format/gpu_names.hpp"

namespace wavelens::analysis {
namespace {

namespace category = format::category;

bool has_calls(const model::Run& run) {
  return run.has_spans(category::kGpuApi) || run.has_spans(category::kCollective);
}

Sheet gpu_api_sheet(const Selection& selection, const ReportRequest&) {
  const model::Run& run = selection.run();
  Sheet sheet(run);
  CallsByName calls;
  CallsByName collectives;
  CallsByPath by_path;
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
  sheet.lists = {call_name_list(run, "rows", "By name", calls),
                 call_name_list(run, "collectives", "Collectives, whose calls only start them", collectives)};
  add_path_lists(sheet, run, by_path,
                 [&](const CallsByPath& some) { return call_path_list(run, some, total.total); });
  if (has_calls(run)) sheet.main = {"", "ns", {total.total, "ns"}, total.count};
  return sheet;
}

}  // namespace

const SheetView kGpuApiSheet{has_calls, gpu_api_sheet};

}  // namespace wavelens::analysis
