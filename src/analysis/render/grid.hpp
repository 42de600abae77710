// Aligned columns of text that fit a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavelens::analysis::render {

struct Style {
  size_t width = 120;
  bool may_use_bold = false;

  std::string bold(const std::string& text) const;
};

constexpr size_t kUnlimitedWidth = SIZE_MAX / 2;

// How a column's cells are aligned, and how they give way when they are too long.
enum class Content {
  kNumber,    // to the right; never shortened
  kText,      // loses its end
  kPath,      // loses its start
  kFunction,  // see short_name
  kCallPath,  // see short_call_path
};

struct GridColumn {
  std::string title;
  Content content = Content::kNumber;
  int expendability = 0;  // on a narrow terminal the highest is dropped first, and 0 never
};

struct Cell {
  Cell(std::string shown) : text(std::move(shown)) {}

  std::string text;
  std::string before;        // kept whole when the text is shortened
  std::string after;         // a remark: kept whole, or dropped if it would leave too little of the text
  std::string short_after;   // tried in its place before it is dropped
  std::vector<size_t> kept;  // of a call path: see short_call_path
  bool is_kernel = false;    // whose name may differ from others only deep in its template arguments
};

// All text must be printable().
class Grid {
 public:
  explicit Grid(std::vector<GridColumn> columns);

  void add_row(std::vector<Cell> cells);
  // Whole lines, which go below the last row as they are.
  void add_lines(const std::string& lines);

  // Columns in which every cell is empty are left out, unless they may never be dropped.
  std::string render(const Style& style) const;

 private:
  struct Row {
    std::vector<Cell> cells;
    std::string lines_below;
  };

  std::vector<size_t> fit_widths(size_t width) const;
  std::vector<std::string> fit_column(size_t column, size_t width) const;

  std::vector<GridColumn> columns_;
  std::vector<Row> rows_;  // the titles are the first
};

}  // namespace wavelens::analysis::render
