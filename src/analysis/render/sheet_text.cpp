#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/coverage.hpp"
#include "analysis/render/path_text.hpp"
#include "analysis/render/short_name.hpp"
#include "analysis/render/view_text.hpp"
#include "analysis/render/width.hpp"
#include "analysis/render/wording.hpp"
#include "base/text.hpp"

namespace wavelens::analysis::render {
namespace {

std::string real_text(double number, std::string_view unit) {
  constexpr double kLargestWhole = 1e18;
  if (unit == "%")
    return number == 0 ? "-" : number > 0 && number < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", number);
  if (unit == "Hz") return fmt::format("{:.2f} GHz", number / 1e9);
  if (unit.ends_with("/s"))
    return number == 0 ? "-" : real_text(number, unit.substr(0, unit.size() - 2)) + "/s";
  const bool is_whole =
      unit == "bytes" || unit == "ns" || std::abs(number) >= 1000 || (number == 0 && !unit.empty());
  return is_whole && std::abs(number) < kLargestWhole ? amount_text(std::llround(number), unit)
                                                      : fmt::format("{:.4g}", number);
}

std::string datum_text(const Datum& datum) {
  if (const auto* text = std::get_if<std::string>(&datum.value)) return printable(*text);
  if (const auto* real = std::get_if<double>(&datum.value)) return real_text(*real, datum.unit);
  const auto* number = std::get_if<int64_t>(&datum.value);
  if (number == nullptr) return "";
  if (datum.unit.empty() || datum.unit == "%") return std::to_string(*number) + datum.unit;
  return amount_text(*number, datum.unit);
}

Content content_of(SheetColumn::Kind kind) {
  constexpr Content kContents[] = {Content::kNumber, Content::kText, Content::kPath, Content::kFunction,
                                   Content::kCallPath};
  return kContents[static_cast<size_t>(kind)];
}

std::string remarks_text(const Report& report, const Sheet& sheet, const SheetRow& row, size_t width) {
  std::string text;
  for (const SheetRow::Remark& remark : row.remarks) {
    const std::string lead = "    " + remark.lead;
    const size_t room = std::max(width, width_of(lead) + 1) - width_of(lead);
    const Cell path = call_path_cell(report.run, sheet.paths->frames(remark.path));
    text += cut_end(lead + short_call_path(path.text, room, path.kept), width) + "\n";
  }
  return text;
}

std::string list_text(const Report& report, const Sheet& sheet, const SheetList& list, const Style& style) {
  std::vector<GridColumn> columns;
  for (const SheetColumn& column : list.columns) {
    if (!column.title.empty())
      columns.push_back({printable(column.title), content_of(column.kind), column.expendability});
  }
  const auto path_cell = list.has_brief_paths ? brief_path_cell : call_path_cell;
  Grid grid(std::move(columns));
  const std::vector<std::string> guides = tree_guides(list.tree, style.width);
  for (size_t i = 0; i < list.size(); ++i) {
    std::vector<Cell> cells;
    for (size_t at = 0; at < list.columns.size(); ++at) {
      if (list.columns[at].title.empty()) continue;
      const Datum& datum = list.row(i).cells[at];
      const auto* path = std::get_if<PathId>(&datum.value);
      cells.push_back(path == nullptr ? datum_text(datum)
                                      : path_cell(report.run, sheet.paths->frames(*path)));
      if (!guides.empty() && list.columns[at].kind == SheetColumn::Kind::kFunction)
        cells.back().before = guides[i];
    }
    grid.add_row(std::move(cells));
    grid.add_lines(remarks_text(report, sheet, list.row(i), style.width));
  }
  const std::string left_out =
      list.left_out.rows == 0
          ? ""
          : wrapped("", fmt::format("{} and {} more", kEllipsis, grouped(list.left_out.rows)), style.width);
  return wrapped("", list.title, style.width) + grid.render(style) + left_out;
}

std::string fields_text(const Sheet& sheet, const Style& style) {
  size_t title_width = 0;
  std::vector<std::pair<std::string, std::string>> lines;
  for (const SheetField& field : sheet.fields) {
    const std::string value = datum_text(field.value);
    if (field.title.empty() || value.empty()) continue;
    lines.emplace_back(cut_end(printable(field.title), style.width / 2), value == "-" ? "0" : value);
    title_width = std::max(title_width, width_of(lines.back().first));
  }
  std::string text;
  for (const auto& [title, value] : lines)
    text += wrapped(title + std::string(title_width - width_of(title) + 2, ' '), value, style.width);
  return text;
}

}  // namespace

std::string sheet_text(const Report& report, const Sheet& sheet, const Style& style) {
  const std::string filter = filter_text(report.request.filter);
  std::string text = wrapped("", printable(sheet.heading), style.width) +
                     (filter.empty() ? "" : wrapped("Only ", filter, style.width));
  const auto add = [&](const std::string& part) { text += part.empty() ? "" : "\n" + part; };
  add(fields_text(sheet, style));
  bool is_cut = false;
  for (const SheetList& list : sheet.lists) {
    if (list.title.empty()) continue;
    if (list.size() != 0) add(list_text(report, sheet, list, style));
    is_cut = is_cut || list.left_out.rows != 0;
  }
  if (!filter.empty() && sheet.lists[0].size() == 0 && !Coverage(report.run).is_nothing)
    add(wrapped("", no_events_text(report), style.width));
  if (!sheet.note.empty()) add(wrapped("", sheet.note, style.width));
  if (is_cut) add(wrapped("", "For more rows, use --limit, --min-percent or --all.", style.width));
  return text;
}

}  // namespace wavelens::analysis::render
