// CSV and JSON, for programs and spreadsheets.
#pragma once

#include <string>
#include <vector>

#include "analysis/table.hpp"

namespace wavelens::analysis::render {

// Rows that can be read once, in order.
struct RowStream {
  std::vector<std::string> names;
  std::function<const std::vector<Value>*()> next;  // null at the end
};

// The table must outlive the stream.
RowStream rows_of(const Table& table);

// A header, then one line for each row. Text is safe on a terminal, and no spreadsheet takes it for a
// formula.
void write_csv(const RowStream& rows, const Sink& sink);

// One such line, for rows that are not asked for but handed over.
std::string csv_line(const std::vector<Value>& cells);

// An array with one object for each row, and no final newline.
void write_json_array(const RowStream& rows, const Sink& sink);

// Always valid UTF-8. A number that JSON cannot hold becomes null.
std::string to_json(const Value& value);

// Numbers in full, text made printable, and nothing for null.
std::string to_plain_text(const Value& value);

}  // namespace wavelens::analysis::render
