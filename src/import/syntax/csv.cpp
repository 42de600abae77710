#include "import/syntax/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "import/syntax/decimal.hpp"
#include "import/syntax/local_number.hpp"

namespace wavelens::importers {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSeparators = ",;\t|";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

// Divides a row into cells, a line at a time.
struct Splitter {
  char separator;
  std::string& cells;
  std::vector<size_t>& ends;
  bool is_in_quotes = false;

  void add_line(std::string_view line) {
    std::string plain;  // text that went through a web page has no-break spaces
    for (size_t at = line.find(kNoBreakSpace); at != kNowhere; at = line.find(kNoBreakSpace)) {
      plain.append(line.substr(0, at)).push_back(' ');
      line.remove_prefix(at + kNoBreakSpace.size());
    }
    add_cells(plain.empty() ? line : plain.append(line));
  }

  void add_cells(std::string_view line) {
    while (true) {
      if (!is_in_quotes) {
        const size_t first = line.find_first_not_of(' ');
        is_in_quotes = first != kNowhere && line[first] == '"';
        if (is_in_quotes) line.remove_prefix(first + 1);
      }
      if (is_in_quotes) take_quoted(line);
      if (is_in_quotes) return cells.push_back('\n');
      const size_t end = line.find(separator);
      cells += line.substr(0, end);
      ends.push_back(cells.size());
      if (end == kNowhere || ends.size() > CsvReader::kMostColumns) return;
      line.remove_prefix(end + 1);
    }
  }

  // rocprofv3 does not double the quotes inside a name, so one closes a cell only at the cell's end.
  void take_quoted(std::string_view& line) {
    for (size_t quote = line.find('"'); quote != kNowhere; quote = line.find('"')) {
      cells += line.substr(0, quote);
      line.remove_prefix(quote + 1);
      const size_t next = line.find_first_not_of(' ');
      is_in_quotes = next != kNowhere && line[next] != separator;
      if (!is_in_quotes) return;
      cells += '"';
      if (line.starts_with('"')) line.remove_prefix(1);
    }
    cells += line;
  }
};

std::string_view cell_at(std::string_view cells, const std::vector<size_t>& ends, size_t column) {
  if (column >= ends.size()) return {};
  const size_t start = column == 0 ? 0 : ends[column - 1];
  const std::string_view cell = trimmed(cells.substr(start, ends[column] - start));
  if (!cell.starts_with('\'')) return cell;
  const std::string_view rest = trimmed(cell.substr(1));
  return rest.find_first_of("=+-@") == 0 || real_number(rest) ? rest : cell;
}

std::optional<CsvHeader> header_in(std::string_view line, CsvHeader::Test test) {
  for (const char separator : kSeparators) {
    if (line.find(separator) == kNowhere) continue;
    std::string cells;
    std::vector<size_t> ends;
    Splitter{separator, cells, ends}.add_line(line);
    CsvHeader header{separator};
    for (size_t column = 0; column < ends.size(); ++column)
      header.keys.push_back(name_key(header.names.emplace_back(cell_at(cells, ends, column))));
    for (; !header.names.empty() && header.names.back().empty(); header.names.pop_back())
      header.keys.pop_back();
    if (test(header)) return header;
  }
  return std::nullopt;
}

}  // namespace

std::string name_key(std::string_view name) {
  std::string key;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) key += static_cast<char>(std::tolower(c));
  }
  return key;
}

std::optional<CsvHeader> CsvHeader::in_head(std::string_view head, Test test) {
  const std::string text = text_of_head(head);
  std::string_view rest = text;
  for (size_t count = 0; count <= kMostLinesBefore && !rest.empty(); ++count) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    if (line.find('\0') != kNowhere) break;
    if (std::optional<CsvHeader> header = header_in(line, test)) return header;
    rest.remove_prefix(std::min(rest.find_first_not_of("\r\n", line.size()), rest.size()));
  }
  return std::nullopt;
}

CsvHeader::Column CsvHeader::find(std::initializer_list<std::string_view> wanted) const {
  for (const std::string_view key : wanted) {
    if (const auto found = std::find(keys.begin(), keys.end(), key); found != keys.end())
      return found - keys.begin();
  }
  return kAbsent;
}

CsvReader::CsvReader(const Input& input, CsvHeader::Test test) : input_(input), test_(test), lines_(input) {
  while (const std::optional<std::string_view> line = lines_.next()) {
    std::optional<CsvHeader> header = header_in(*line, test);
    if (!header) continue;
    header_ = std::move(*header);
    if (header_.names.size() <= kMostColumns) return;
    throw Damage(fmt::format("has more than {} columns", kMostColumns), "Delete those that you do not need.");
  }
  throw Damage("is cut off in its header");
}

bool CsvReader::take_row() {
  cells_.clear();
  ends_.clear();
  line_ = lines_.number() + 1;
  Splitter splitter{header_.separator, cells_, ends_};
  do {
    const std::optional<std::string_view> line = lines_.next();
    if (!line && !splitter.is_in_quotes) return false;
    if (!line && lines_.number() == line_) throw Damage(fmt::format("is cut off in line {}", line_));
    if (!line || cells_.size() > kLongestRow) {
      throw Damage(fmt::format("has a quote in line {} that is never closed", line_),
                   "Close it, or make the file again.");
    }
    splitter.add_line(*line);
  } while (splitter.is_in_quotes);
  return true;
}

bool CsvReader::next() {
  while (take_row()) {
    size_t first = 0;
    while (first < ends_.size() && text(first).empty()) ++first;
    if (first == ends_.size()) continue;
    if (may_be_cut_off() && ends_.size() < header_.names.size())
      throw Damage(fmt::format("is cut off in line {}", line_));
    size_t same = 0;
    while (same < header_.names.size() && text(same) == header_.names[same]) ++same;
    if (same != header_.names.size()) return true;
  }
  return false;
}

bool CsvReader::has_extra_cells() const {
  for (Column column = header_.names.size(); column < ends_.size(); ++column) {
    if (!text(column).empty()) return true;
  }
  return false;
}

std::string_view CsvReader::text(Column column) const {
  return cell_at(cells_, ends_, column);
}

// Where a whole number belongs, 1.024 is a thousand and twenty-four.
std::optional<int64_t> CsvReader::integer(Column column) const {
  const std::string_view cell = text(column);
  if (cell.find('.') == kNowhere) {
    if (const std::optional<int64_t> number = scaled_integer(cell); number || cell.empty()) return number;
  }
  const std::optional<std::string> by_point = plain_number(cell, '.');
  const std::optional<std::string> by_comma = plain_number(cell, ',');
  if (!by_point && !by_comma) return std::nullopt;
  return scaled_integer(!by_point || (by_comma && by_point->find('.') != kNowhere) ? *by_comma : *by_point);
}

std::optional<double> CsvReader::real(Column column) {
  const std::string_view cell = text(column);
  if (header_.separator == ',' || cell.find('.') == kNowhere) {
    if (const std::optional<double> number = real_number(cell)) return number;
  }
  const std::optional<std::string> by_point = plain_number(cell, '.');
  const std::optional<std::string> by_comma = plain_number(cell, ',');
  if (!by_point && !by_comma) return std::nullopt;
  if (!by_comma || by_point == by_comma) return real_number(*by_point);
  if (!by_point) return real_number(*by_comma);
  if (const char mark = decimal_mark()) return real_number(mark == '.' ? *by_point : *by_comma);
  throw Error(fmt::format("{} has '{}' as {} in line {}, which could be {} or {}", shell_quoted(input_.path),
                          cell, printable(header_.names[column]), line_, *by_point, *by_comma),
              "Open the profiler's own file, or save this one with decimal points, commas between cells and "
              "no thousands separators.");
}

// That of the file's first number which can be read in only one way, or 0.
char CsvReader::decimal_mark() {
  if (decimal_mark_) return *decimal_mark_;
  try {
    for (CsvReader rows(input_, test_); rows.take_row();) {
      for (Column column = 0; column < rows.ends_.size(); ++column) {
        const bool by_point = plain_number(rows.text(column), '.').has_value();
        if (by_point != plain_number(rows.text(column), ',').has_value())
          return decimal_mark_.emplace(by_point ? '.' : ',');
      }
    }
  } catch (const Damage&) {
    // This reader comes to it too.
  }
  return decimal_mark_.emplace('\0');
}

// Spreadsheets turn to exponents at twelve digits. One missing digit is only a zero that was not printed.
bool CsvReader::is_rounded(Column column) const {
  constexpr int64_t kLeastExponent = 11;
  const std::string_view cell = text(column);
  const size_t mark = cell.find_first_of("eE");
  if (mark == kNowhere) return false;
  const std::string_view digits = cell.substr(0, mark);
  const int64_t exponent = scaled_integer(cell.substr(mark + 1)).value_or(0);
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  return exponent >= kLeastExponent && std::count_if(digits.begin(), digits.end(), is_digit) < exponent;
}

}  // namespace wavelens::importers
