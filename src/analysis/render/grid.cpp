#include "analysis/render/grid.hpp"

#include <algorithm>
#include <map>

#include "analysis/render/short_name.hpp"
#include "analysis/render/telling_apart.hpp"
#include "analysis/render/width.hpp"

namespace wavelens::analysis::render {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kShortestRemarkedText = 20;

// A column is dropped before another is squeezed below this.
size_t comfortable_width(const GridColumn& column) {
  if (column.content == Content::kNumber) return kUnlimitedWidth;
  if (column.content == Content::kCallPath) return 48;
  if (column.content != Content::kFunction) return 14;
  return column.expendability == 0 ? 36 : 24;
}

// A width of 0 means that the column is left out.
size_t line_width(const std::vector<size_t>& widths) {
  size_t total = 0;
  for (const size_t width : widths) total += width == 0 ? 0 : width + kGap;
  return std::max(total, kGap) - kGap;
}

void drop_columns(const std::vector<GridColumn>& columns, size_t width, std::vector<size_t>& widths) {
  std::vector<size_t> comfortable(columns.size());
  for (size_t i = 0; i < columns.size(); ++i)
    comfortable[i] = std::min(widths[i], comfortable_width(columns[i]));
  const auto rank = [&](size_t i) { return widths[i] == 0 ? 0 : columns[i].expendability; };
  while (line_width(comfortable) > width) {
    size_t dropped = 0;
    for (size_t i = 1; i < columns.size(); ++i) dropped = rank(i) > rank(dropped) ? i : dropped;
    if (rank(dropped) == 0) return;
    widths[dropped] = comfortable[dropped] = 0;
  }
}

// Whichever column is furthest above its comfortable width gives way.
void squeeze_columns(const std::vector<GridColumn>& columns, size_t width, std::vector<size_t>& widths) {
  const auto plenty = [&](size_t i) {
    if (columns[i].content == Content::kNumber || widths[i] <= 1) return 0.0;
    return static_cast<double>(widths[i]) / static_cast<double>(comfortable_width(columns[i]));
  };
  while (line_width(widths) > width) {
    size_t widest = 0;
    for (size_t i = 1; i < columns.size(); ++i) widest = plenty(i) > plenty(widest) ? i : widest;
    if (plenty(widest) == 0) return;
    --widths[widest];
  }
}

// Whole directories go first.
std::string short_path(const std::string& path, size_t width) {
  std::string text = cut_start(path, width);
  const size_t slash = text.find('/');
  if (text != path && slash != std::string::npos) text.replace(0, slash, kEllipsis);
  return text;
}

std::string fitted(const Cell& cell, Content content, size_t width) {
  const auto fits = [&](const std::string& remark) {
    return width_of(cell.before) + std::min(width_of(cell.text), kShortestRemarkedText) + width_of(remark) <=
           width;
  };
  const std::string after = fits(cell.after) ? cell.after : fits(cell.short_after) ? cell.short_after : "";
  const size_t fixed = width_of(cell.before) + width_of(after);
  const size_t room = std::max(width, fixed + 1) - fixed;
  std::string text = cell.text;
  if (content == Content::kPath) text = short_path(text, room);
  if (content == Content::kFunction) text = short_name(text, room);
  if (content == Content::kCallPath) text = short_call_path(text, room, cell.kept);
  return cut_end(cell.before + text + after, width);
}

// Of cells that differ, but were fitted to the same text.
std::vector<std::string> told_apart(std::vector<Cell> cells, Content content, size_t width) {
  std::vector<std::string_view> whole;
  whole.reserve(cells.size());
  for (const Cell& cell : cells) whole.emplace_back(cell.text);
  if (content == Content::kFunction) return names_told_apart(whole, width);
  const std::vector<size_t> steps = telling_steps(whole);
  std::vector<std::string> texts;
  for (size_t i = 0; i < cells.size(); ++i) {
    std::vector<size_t>& kept = cells[i].kept;
    kept.insert(kept.begin() + (kept.empty() ? 0 : 1), steps[i]);
    texts.push_back(fitted(cells[i], content, width));
  }
  return texts;
}

}  // namespace

std::string Style::bold(const std::string& text) const {
  return may_use_bold ? "\033[1m" + text + "\033[0m" : text;
}

Grid::Grid(std::vector<GridColumn> columns) : columns_(std::move(columns)), rows_(1) {
  for (const GridColumn& column : columns_) rows_[0].cells.emplace_back(column.title);
}

void Grid::add_row(std::vector<Cell> cells) {
  rows_.push_back({std::move(cells), ""});
}

void Grid::add_lines(const std::string& lines) {
  rows_.back().lines_below += lines;
}

std::vector<size_t> Grid::fit_widths(size_t width) const {
  std::vector<size_t> widths(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (size_t row = 1; row < rows_.size(); ++row) {
      const Cell& cell = rows_[row].cells[i];
      widths[i] = std::max(widths[i], width_of(cell.before) + width_of(cell.text) + width_of(cell.after));
    }
    if (widths[i] == 0 && columns_[i].expendability != 0) continue;
    widths[i] = std::min(std::max({widths[i], width_of(columns_[i].title), size_t{1}}), width);
  }
  drop_columns(columns_, width, widths);
  squeeze_columns(columns_, width, widths);
  return widths;
}

std::vector<std::string> Grid::fit_column(size_t column, size_t width) const {
  const Content content = columns_[column].content;
  std::vector<std::string> texts;
  std::map<std::string, std::map<std::string_view, std::vector<size_t>>> rows_by_text;  // fitted, then whole
  for (const Row& row : rows_) {
    const Cell& cell = row.cells[column];
    texts.push_back(fitted(cell, content, width));
    const bool may_be_told_apart = content == Content::kCallPath || (cell.is_kernel && cell.before.empty());
    if (may_be_told_apart && texts.back() != cell.text)
      rows_by_text[texts.back()][cell.text].push_back(texts.size() - 1);
  }
  for (const auto& [text, alike] : rows_by_text) {
    if (alike.size() == 1) continue;
    std::vector<Cell> cells;
    for (const auto& [whole, rows] : alike) cells.push_back(rows_[rows[0]].cells[column]);
    const std::vector<std::string> better = told_apart(std::move(cells), content, width);
    auto next = better.begin();
    for (const auto& [whole, rows] : alike) {
      for (const size_t row : rows) texts[row] = *next;
      ++next;
    }
  }
  return texts;
}

std::string Grid::render(const Style& style) const {
  const std::vector<size_t> widths = fit_widths(style.width);
  std::vector<std::string> lines(rows_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (widths[i] == 0) continue;
    const std::vector<std::string> texts = fit_column(i, widths[i]);
    for (size_t row = 0; row < rows_.size(); ++row) {
      const size_t padding = widths[i] - width_of(texts[row]);
      const size_t before = columns_[i].content == Content::kNumber ? padding : 0;
      lines[row].append(before, ' ').append(texts[row]).append(padding - before + kGap, ' ');
    }
  }
  std::string text;
  for (size_t row = 0; row < rows_.size(); ++row) {
    lines[row].resize(lines[row].find_last_not_of(' ') + 1);
    const std::string line = cut_end(lines[row], style.width);
    text.append(row == 0 ? style.bold(line) : line).append("\n").append(rows_[row].lines_below);
  }
  return text;
}

}  // namespace wavelens::analysis::render
