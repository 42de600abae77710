#include "analysis/sheets/sheet.hpp"

#include <algorithm>
#include <utility>

#include "analysis/profile.hpp"

namespace wavelens::analysis {

Datum::Datum(std::string_view text) {
  if (!text.empty()) value = std::string(text);
}

Datum::Datum(PathId path) {
  if (path != PathId::kNone) value = path;
}

Datum::Datum(std::optional<int64_t> number, std::string_view number_unit) : unit(number_unit) {
  if (number) value = *number;
}

Datum Datum::real(std::optional<double> number, std::string_view number_unit) {
  Datum datum(std::nullopt, number_unit);
  if (number) datum.value = *number;
  return datum;
}

Datum Datum::share(int64_t part, int64_t whole) {
  return real(percent(part, whole), "%");
}

Datum Datum::id(int64_t number, int64_t lowest) {
  return number < lowest ? Datum() : Datum(number, "");
}

void Sheet::add_note(const std::string& sentences) {
  note += (note.empty() || sentences.empty() ? "" : " ") + sentences;
}

const SheetRow& SheetList::row(size_t index) const {
  if (!maker.make) return rows[index];
  if (!maker.last || maker.last->first != index) maker.last.emplace(index, maker.make(index));
  return maker.last->second;
}

void SheetList::rank(const Limits& limits) {
  if (std::exchange(is_ranked, true)) return;
  std::stable_sort(rows.begin(), rows.end(),
                   [](const SheetRow& a, const SheetRow& b) { return a.weight > b.weight; });
  int64_t total = 0;
  for (const SheetRow& row : rows) model::add_to(total, row.weight);
  const auto weight = [](const SheetRow& row) { return row.weight; };
  left_out = apply_limits(rows, limits, total, weight, weight);
}

}  // namespace wavelens::analysis
