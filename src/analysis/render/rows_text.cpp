#include "analysis/render/rows_text.hpp"

#include <algorithm>

#include "analysis/render/width.hpp"
#include "base/text.hpp"

namespace wavelens::analysis::render {
namespace {

constexpr size_t kPageRows = 10'000;
constexpr size_t kNarrowestText = 12;

struct Page {
  std::vector<GridColumn> columns;
  std::vector<std::vector<Cell>> rows;
};

Page read_page(const RowStream& rows) {
  Page page;
  for (const std::string& name : rows.names) page.columns.push_back({printable(name)});
  while (page.rows.size() < kPageRows) {
    const std::vector<Value>* row = rows.next();
    if (row == nullptr) break;
    std::vector<Cell>& cells = page.rows.emplace_back();
    for (size_t i = 0; i < row->size(); ++i) {
      const Value& value = (*row)[i];
      if (std::holds_alternative<std::string_view>(value)) page.columns[i].content = Content::kText;
      cells.emplace_back(std::holds_alternative<std::monostate>(value) ? "NULL" : to_plain_text(value));
    }
  }
  return page;
}

bool fits_side_by_side(const Page& page, size_t width) {
  size_t needed = 0;
  for (size_t i = 0; i < page.columns.size(); ++i) {
    size_t widest = width_of(page.columns[i].title);
    for (const std::vector<Cell>& row : page.rows) widest = std::max(widest, width_of(row[i].text));
    needed += 2 + (page.columns[i].content == Content::kNumber ? widest : std::min(widest, kNarrowestText));
  }
  return needed <= width + 2;
}

std::string one_value_to_a_line(const Page& page, size_t width) {
  size_t title_width = 0;
  for (const GridColumn& column : page.columns) title_width = std::max(title_width, width_of(column.title));
  title_width = std::min(title_width, width / 3);
  std::string text;
  for (const std::vector<Cell>& row : page.rows) {
    if (!text.empty()) text += '\n';
    for (size_t i = 0; i < row.size(); ++i) {
      std::string title = cut_end(page.columns[i].title, title_width);
      title.append(title_width + 2 - width_of(title), ' ');
      text += wrapped(title, row[i].text, width);
    }
  }
  return text;
}

std::string render_page(Page page, const Style& style) {
  if (!page.rows.empty() && !fits_side_by_side(page, style.width))
    return one_value_to_a_line(page, style.width);
  Grid grid(page.columns);
  for (std::vector<Cell>& row : page.rows) grid.add_row(std::move(row));
  return grid.render(style);
}

}  // namespace

void write_text(const RowStream& rows, const Style& style, const Sink& sink) {
  for (bool is_first = true;; is_first = false) {
    Page page = read_page(rows);
    const size_t count = page.rows.size();
    if (is_first || count != 0) sink((is_first ? "" : "\n") + render_page(std::move(page), style));
    if (count < kPageRows) return;
  }
}

}  // namespace wavelens::analysis::render
