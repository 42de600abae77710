// A comparison for programs.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analysis/diff/output.hpp"
#include "analysis/render/data_formats.hpp"

namespace wavelens::analysis::diff {
namespace {

using render::to_json;

Value or_null(std::optional<double> number) {
  return number ? Value(*number) : Value();
}

// The rows of some lists, one after another.
render::RowStream rows_of(const Result& result, std::vector<const List*> lists) {
  return {{"list", "name", "module", "unit", "before", "after", "change", "percent", "margin", "verdict",
           "loss_percent", "name_before"},
          [&result, lists = std::move(lists), list = size_t{0}, index = size_t{0},
           cells = std::vector<Value>()]() mutable -> const std::vector<Value>* {
            for (; list < lists.size() && index == lists[list]->rows.size(); index = 0) ++list;
            if (list == lists.size()) return nullptr;
            const List& from = *lists[list];
            const Row& row = from.rows[index++];
            const Change& change = row.change;
            cells = {from.name,
                     row.name.text,
                     text_or_null(row.name.module),
                     text_or_null(from.unit),
                     change.before,
                     change.after,
                     change.difference(),
                     or_null(change.percent()),
                     or_null(change.margin),
                     name_of(change.verdict()),
                     or_null(result.loss(from, row)),
                     text_or_null(row.name.earlier)};
            return &cells;
          }};
}

std::vector<const List*> pointers_to(const std::vector<List>& lists, std::vector<const List*> earlier = {}) {
  for (const List& list : lists) earlier.push_back(&list);
  return earlier;
}

template <class Item>
std::string json_array(const std::vector<Item>& items) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const Item& item : items) parts.push_back(to_json(item));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

std::string gate_json(const JudgedGate& judged) {
  const auto& [gate, outcome] = judged;
  return fmt::format(
      R"({{"subject": {}, "unit": {}, "limit_percent": {}, "before": {}, "after": {}, "percent": {}, )"
      R"("tripped": {}, "is_close": {}, "pairs": {}, "runs_before": {}, "runs_after": {}}})",
      to_json(gate.subject.text()), to_json(text_or_null(gate.unit)), to_json(gate.limit_percent),
      to_json(outcome.typical[kBefore]), to_json(outcome.typical[kAfter]), to_json(outcome.percent),
      outcome.is_tripped, outcome.is_close, outcome.pairs, json_array(gate.readings[kBefore]),
      json_array(gate.readings[kAfter]));
}

std::string scaling_json(const Result& result) {
  const Scaling& scaling = *result.scaling;
  return fmt::format(
      R"({{"kind": "{}", "workers": "{}s", "before": {}, "after": {}, "efficiency_percent": {}}})",
      scaling.is_weak ? "weak" : "strong", scaling.workers, to_json(scaling.sizes[kBefore]),
      to_json(scaling.sizes[kAfter]), to_json(or_null(result.efficiency())));
}

}  // namespace

void write_csv(const Result& result, const Sink& sink) {
  render::write_csv(rows_of(result, pointers_to(result.lists, pointers_to(result.totals))), sink);
}

void write_json(const Result& result, const Sink& sink) {
  sink(fmt::format(
      "{{\"before\": {},\n\"after\": {},\n\"metric\": {},\n\"warnings\": {},\n\"gate\": {},\n\"scaling\": "
      "{},\n\"totals\": ",
      json_array(result.runs[kBefore]), json_array(result.runs[kAfter]), to_json(result.metric.name),
      json_array(result.doubts), result.gate ? gate_json(*result.gate) : "null",
      result.scaling ? scaling_json(result) : "null"));
  render::write_json_array(rows_of(result, pointers_to(result.totals)), sink);
  for (const List& list : result.lists) {
    sink(fmt::format(",\n\"{}\": ", list.name));
    render::write_json_array(rows_of(result, {&list}), sink);
  }
  sink("}\n");
}

}  // namespace wavelens::analysis::diff
