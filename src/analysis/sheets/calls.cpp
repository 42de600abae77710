#include <fmt/core.h>

#include "analysis/calls/function_calls.hpp"
#include "analysis/report.hpp"
#include "format/directory.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;

struct Totals {
  int64_t time = 0;
  CallCounts calls;
  bool is_exact = true;
};

int64_t weight_of(const FunctionCalls& function, Order order) {
  if (order == Order::kByCalls) return function.calls();
  return order == Order::kByInclusive ? function.total : function.self;
}

SheetRow row_of(const model::Run& run, const FunctionCalls& function, int64_t all_time) {
  const Durations& durations = function.durations;
  const bool has_time = durations.count() != 0 || function.total != 0;
  const auto time = [&](int64_t ns) { return Datum(has_time ? std::optional(ns) : std::nullopt, "ns"); };
  const auto percentile = [&](int percent) {
    if (durations.count() == 0) return Datum(std::nullopt, "ns");
    const int64_t ns = percent == 0     ? durations.range().low
                       : percent == 100 ? durations.range().high
                                        : durations.percentile(percent);
    return Datum(ns, "ns");
  };
  const model::Frame& frame = run.paths.frames[function.frame];
  return {{{function.calls(), "count"},
           {function.untimed, "count"},
           time(function.self),
           has_time ? Datum::share(function.self, all_time) : Datum(),
           time(function.total),
           durations.count() == 0 ? Datum() : Datum(durations.sum() / durations.count(), "ns"),
           percentile(0),
           percentile(50),
           percentile(90),
           percentile(99),
           percentile(100),
           run.strings[function.name],
           run.module_of(function.frame),
           run.strings[frame.file],
           Datum::id(frame.line)}};
}

// There may be very many functions, so a row is made only when it is written.
SheetList function_list(const model::Run& run, std::vector<FunctionCalls> all, const Totals& totals,
                        const ReportRequest& request) {
  SheetList list{"rows",
                 "By function",
                 {{"calls", "Calls"},
                  {"untimed", totals.calls.untimed == 0 ? "" : "Untimed", Kind::kNumber, 3},
                  {"self", "Self"},
                  {"percent", "%", Kind::kNumber, 7},
                  {"total", "Total"},
                  {"mean", ""},
                  {"min", "Min", Kind::kNumber, 6},
                  {"median", "Median", Kind::kNumber, 1},
                  {"p90", "p90", Kind::kNumber, 5},
                  {"p99", "p99", Kind::kNumber, 2},
                  {"max", "Max", Kind::kNumber, 4},
                  {"function", "Function", Kind::kFunction},
                  {"module", "Module", Kind::kText, 8},
                  {"file", "", Kind::kFile},
                  {"line", ""}}};
  const auto functions = std::make_shared<std::vector<FunctionCalls>>(std::move(all));
  const auto weight = [&](const FunctionCalls& function) { return weight_of(function, request.order); };
  std::stable_sort(functions->begin(), functions->end(), [&](const FunctionCalls& a, const FunctionCalls& b) {
    return std::tuple(weight(a), a.calls(), run.strings[b.name]) >
           std::tuple(weight(b), b.calls(), run.strings[a.name]);
  });
  const int64_t whole = request.order == Order::kByCalls ? totals.calls.all() : totals.time;
  list.left_out = apply_limits(*functions, request.limits, whole, weight,
                               [](const FunctionCalls& function) { return function.self; });
  list.maker = {functions->size(), [&run, functions, time = totals.time](size_t index) {
                  return row_of(run, (*functions)[index], time);
                }};
  list.is_ranked = true;
  return list;
}

void add_notes(Sheet& sheet, const Selection& selection, const Totals& totals) {
  sheet.note = "Self leaves out the timed calls that a function made. Total counts a recursion once.";
  if (totals.calls.untimed != 0)
    sheet.add_note("An untimed call was only counted, so its time is in its caller's Self.");
  if (!totals.is_exact) {
    sheet.add_note(fmt::format("Beyond {} timed calls, the median, p90 and p99 are within 0.8%.",
                               Durations::kMostExact));
  }
  if (selection.filter().time != model::TimeRange::all())
    sheet.add_note("Calls are those that began in the chosen time. Self and Total are cut to it.");
  if (selection.run().number_fact(format::kDiscardedUntilFact))
    sheet.add_note("A call that began in the discarded time has all of that in its Self.");
}

Sheet calls_sheet(const Selection& selection, const ReportRequest& request) {
  const model::Run& run = selection.run();
  std::vector<FunctionCalls> functions = function_calls(selection);
  Totals totals;
  for (const FunctionCalls& function : functions) {
    model::add_to(totals.time, function.self);
    totals.calls.timed += function.durations.count();
    model::add_to(totals.calls.untimed, function.untimed);
    totals.is_exact = totals.is_exact && function.durations.is_exact();
  }

  Sheet sheet(run);
  sheet.heading = "Calls of traced functions, and their wall time summed over threads";
  const auto count = [&](int64_t number) {
    return has_function_calls(run) ? Datum(number, "count") : Datum();
  };
  sheet.fields = {
      {"calls", "Calls", count(totals.calls.all())},
      {"untimed_calls", totals.calls.untimed == 0 ? "" : "  only counted", count(totals.calls.untimed)},
      {"functions", "Functions", count(std::ssize(functions))}};
  if (!has_function_calls(run)) {
    sheet.note = "No functions were traced. Record with --trace REGEX.";
  } else if (functions.empty()) {
    sheet.note = "No traced function was called. --view coverage lists those that were chosen.";
  } else {
    add_notes(sheet, selection, totals);
  }
  sheet.lists = {function_list(run, std::move(functions), totals, request)};
  if (has_function_calls(run)) sheet.main = {"", "ns", {totals.time, "ns"}, totals.calls.all()};
  return sheet;
}

}  // namespace

const SheetView kCallsSheet{has_function_calls, calls_sheet};

}  // namespace wavelens::analysis
