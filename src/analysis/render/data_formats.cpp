#include "analysis/render/data_formats.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"

namespace wavelens::analysis::render {
namespace {

// A real keeps its point, so that a column has one type for its reader.
std::string real_text(double number) {
  std::string text = fmt::format("{}", number);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

std::string csv_cell(const Value& value) {
  std::string text = to_plain_text(value);
  if (!std::holds_alternative<std::string_view>(value)) return text;
  const size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos) {
    text.insert(0, 1, '\'');
  }
  // Spreadsheets in much of the world split at semicolons.
  if (!text.empty() && text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// Escapes the C1 controls and DEL too, which JSON allows but a terminal obeys.
std::string json_string(std::string_view raw) {
  const std::string text = valid_utf8(raw);
  std::string result = "\"";
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte == 0xC2 && static_cast<uint8_t>(text[i + 1]) < 0xA0) {
      result += fmt::format("\\u{:04x}", static_cast<uint8_t>(text[++i]));
    } else if (byte < 0x20 || byte == 0x7F) {
      result += fmt::format("\\u{:04x}", byte);
    } else {
      if (byte == '"' || byte == '\\') result += '\\';
      result += text[i];
    }
  }
  return result + '"';
}

}  // namespace

RowStream rows_of(const Table& table) {
  RowStream rows;
  for (const Column& column : table.columns) rows.names.push_back(column.name);
  rows.next = [&table, row = size_t{0}, cells = std::vector<Value>()]() mutable -> const std::vector<Value>* {
    if (row == table.row_count) return nullptr;
    cells.clear();
    for (const Column& column : table.columns) cells.push_back(column.value(row));
    ++row;
    return &cells;
  };
  return rows;
}

std::string to_plain_text(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return real_text(*real);
  if (const auto* text = std::get_if<std::string_view>(&value)) return printable(*text);
  return "";
}

std::string to_json(const Value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) return json_string(*text);
  const auto* real = std::get_if<double>(&value);
  const bool is_null =
      std::holds_alternative<std::monostate>(value) || (real != nullptr && !std::isfinite(*real));
  return is_null ? "null" : to_plain_text(value);
}

std::string csv_line(const std::vector<Value>& cells) {
  std::string line;
  for (const Value& cell : cells) {
    if (&cell != cells.data()) line += ',';
    line += csv_cell(cell);
  }
  return (line.empty() ? "\"\"" : line) + '\n';  // readers skip an empty line
}

// Both writers ask for the first row before they write, so that a query which fails at once leaves no output.
void write_csv(const RowStream& rows, const Sink& sink) {
  const std::vector<Value>* row = rows.next();
  sink(csv_line({rows.names.begin(), rows.names.end()}));
  for (; row != nullptr; row = rows.next()) sink(csv_line(*row));
}

void write_json_array(const RowStream& rows, const Sink& sink) {
  std::vector<std::string> keys;
  keys.reserve(rows.names.size());
  for (const std::string& name : rows.names)
    keys.push_back((keys.empty() ? "" : ", ") + json_string(name) + ": ");
  bool is_first = true;
  while (const std::vector<Value>* row = rows.next()) {
    std::string line = is_first ? "[\n  {" : ",\n  {";
    for (size_t i = 0; i < keys.size(); ++i) line.append(keys[i]).append(to_json((*row)[i]));
    sink(line + '}');
    is_first = false;
  }
  sink(is_first ? "[]" : "\n]");
}

}  // namespace wavelens::analysis::render
