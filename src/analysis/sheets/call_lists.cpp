#include "analysis/sheets/call_lists.hpp"

namespace wavelens::analysis {

using Kind = SheetColumn::Kind;

SheetList call_name_list(const model::Run& run, std::string name, std::string title,
                         const CallsByName& by_name) {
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

SheetList call_path_list(const model::Run& run, const CallsByPath& by_path, int64_t total) {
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

}  // namespace wavelens::analysis
