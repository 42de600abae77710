#include <map>

#include "analysis/calls/traced.hpp"
#include "analysis/report.hpp"
#include "base/file.hpp"

namespace wavelens::analysis {
namespace {

using Kind = SheetColumn::Kind;
using format::TracedFunction;

struct Fates {
  int64_t called = 0;
  int64_t never_called = 0;
  int64_t skipped = 0;

  void add(int64_t calls) { ++(calls == kNotTraced ? skipped : calls == 0 ? never_called : called); }
  int64_t chosen() const { return called + never_called + skipped; }
  // Whether a skipped function was called is not known.
  Datum share() const {
    return called + never_called == 0 ? Datum() : Datum::share(called, called + never_called);
  }
};

bool has_traced_functions(const model::Run& run) {
  return !run.traced_functions.empty();
}

SheetList module_list(const std::map<std::string_view, Fates>& modules) {
  SheetList list{"rows",
                 "By module",
                 {{"chosen", "Chosen"},
                  {"called", "Called"},
                  {"percent", "%", Kind::kNumber, 1},
                  {"never_called", "Never called"},
                  {"skipped", "Skipped"},
                  {"module", "Module", Kind::kText},
                  {"path", "", Kind::kFile}}};
  for (const auto& [path, fates] : modules) {
    list.rows.push_back({{{fates.chosen(), "count"},
                          {fates.called, "count"},
                          fates.share(),
                          {fates.never_called, "count"},
                          {fates.skipped, "count"},
                          base_name(path),
                          path},
                         fates.chosen()});
  }
  return list;
}

SheetList reason_list(const model::Run& run, const std::vector<TracedFunction>& skipped) {
  std::map<std::pair<std::string_view, std::string_view>, int64_t> counts;
  for (const TracedFunction& row : skipped) ++counts[{run.strings[row.module], run.strings[row.skip_reason]}];
  SheetList list{
      "reasons",
      "Why functions were skipped",
      {{"functions", "Functions"}, {"module", "Module", Kind::kText, 1}, {"reason", "Reason", Kind::kText}}};
  for (const auto& [key, count] : counts)
    list.rows.push_back({{{count, "count"}, base_name(key.first), key.second}, count});
  return list;
}

// The largest come first.
SheetList function_list(const model::Run& run, SheetList list, std::vector<TracedFunction> all,
                        const Limits& limits) {
  list.columns.insert(list.columns.begin(), {{"size", "Size", Kind::kNumber, 2},
                                             {"function", "Function", Kind::kFunction},
                                             {"module", "Module", Kind::kText, 1},
                                             {"address", ""}});
  const auto rows = std::make_shared<std::vector<TracedFunction>>(std::move(all));
  std::stable_sort(rows->begin(), rows->end(), [&](const TracedFunction& a, const TracedFunction& b) {
    return std::pair(a.size, run.strings[b.name]) > std::pair(b.size, run.strings[a.name]);
  });
  const auto size = [](const TracedFunction& row) { return static_cast<int64_t>(row.size); };
  int64_t total = 0;
  for (const TracedFunction& row : *rows) model::add_to(total, size(row));
  list.left_out = apply_limits(*rows, limits, total, size, size);
  list.maker = {rows->size(), [&run, rows, size, width = list.columns.size()](size_t index) {
                  const TracedFunction& row = (*rows)[index];
                  SheetRow made{{row.size == 0 ? Datum() : Datum(size(row), "bytes"), run.strings[row.name],
                                 base_name(run.strings[row.module]),
                                 Datum::id(static_cast<int64_t>(row.address)), run.strings[row.skip_reason]}};
                  made.cells.resize(width);
                  return made;
                }};
  list.is_ranked = true;
  return list;
}

Sheet coverage_sheet(const Selection& selection, const ReportRequest& request) {
  const model::Run& run = selection.run();
  const std::vector<int64_t> calls = calls_of_traced(selection);
  Fates all;
  std::map<std::string_view, Fates> modules;
  std::vector<TracedFunction> never_called;
  std::vector<TracedFunction> skipped;
  for (size_t index = 0; index < calls.size(); ++index) {
    const TracedFunction& row = run.traced_functions[index];
    if (!selection.filter().names.empty() && !selection.has_name(row.name)) continue;
    all.add(calls[index]);
    modules[run.strings[row.module]].add(calls[index]);
    if (calls[index] <= 0) (calls[index] == 0 ? never_called : skipped).push_back(row);
  }

  Sheet sheet(run);
  const bool has_data = has_traced_functions(run);
  const auto count = [&](int64_t number) { return has_data ? Datum(number, "count") : Datum(); };
  sheet.heading = "Which of the functions chosen for tracing were called";
  sheet.note =
      has_data ? "The % leaves out skipped functions, whose calls are not known. A function that was inlined "
                 "wherever it ran counts as never called."
               : "No functions were traced. Record with --trace REGEX.";
  sheet.fields = {{"chosen", "Chosen", count(all.chosen())},
                  {"called", "  called", count(all.called)},
                  {"never_called", "  never called", count(all.never_called)},
                  {"skipped", "  skipped", count(all.skipped)}};
  sheet.lists = {module_list(modules), reason_list(run, skipped),
                 function_list(run, {"never_called_functions", "Never called"}, std::move(never_called),
                               request.limits)};
  sheet.lists.push_back(function_list(run,
                                      {"skipped_functions", "Skipped", {{"reason", "Reason", Kind::kText}}},
                                      std::move(skipped), request.limits));
  if (has_data) sheet.main = {"", "count", {all.chosen(), "count"}, all.chosen()};
  return sheet;
}

}  // namespace

const SheetView kCoverageSheet{has_traced_functions, coverage_sheet};

}  // namespace wavelens::analysis
