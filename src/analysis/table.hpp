// The shape in which every answer leaves the analysis, whatever then renders it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace wavelens::analysis {

// Empty where nothing is known: that is never written as 0. Text belongs to the run, or to the
// column that gave it until that is asked again.
using Value = std::variant<std::monostate, int64_t, double, std::string_view>;

inline Value text_or_null(std::string_view text) {
  return text.empty() ? Value() : Value(text);
}

// For fields that say "none" with 0 or -1.
inline Value at_least(int64_t lowest, int64_t number) {
  return number < lowest ? Value() : Value(number);
}

struct Column {
  std::string name;
  std::function<Value(size_t row)> value;
};

// Cells are made on demand from compact rows, which must outlive the table.
struct Table {
  size_t row_count = 0;
  std::vector<Column> columns;
};

// Takes output piece by piece, so that a large result is never in memory at once.
using Sink = std::function<void(std::string_view)>;

}  // namespace wavelens::analysis
