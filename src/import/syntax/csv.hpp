// Reads a CSV file of any size, also after a spreadsheet has saved it again.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/syntax/lines.hpp"

namespace wavelens::importers {

// Only its letters, in lower case, and digits: "Kernel_Name", "KernelName" and "kernel name" have one key.
std::string name_key(std::string_view name);

struct CsvHeader {
  using Column = size_t;
  using Test = bool (*)(const CsvHeader&);

  static constexpr Column kAbsent = SIZE_MAX;
  static constexpr size_t kMostLinesBefore = 100;

  // The first line of a file's head that passes the test, with any separator. What precedes it is a title.
  static std::optional<CsvHeader> in_head(std::string_view head, Test test);

  // That of the first key which it has.
  Column find(std::initializer_list<std::string_view> wanted) const;
  bool has(std::initializer_list<std::string_view> wanted) const { return find(wanted) != kAbsent; }

  char separator = ',';
  std::vector<std::string> names;
  std::vector<std::string> keys;
};

// A cell that a row lacks is empty. A view lasts until the next row.
class CsvReader {
 public:
  using Column = CsvHeader::Column;

  static constexpr size_t kMostColumns = 1 << 16;
  static constexpr size_t kLongestRow = LineReader::kLongestLine;

  // Throws Damage if no line passes the test.
  CsvReader(const Input& input, CsvHeader::Test test);

  const CsvHeader& header() const { return header_; }

  // Passes over empty rows and repeats of the header. Throws Damage.
  bool next();

  uint64_t line() const { return line_; }
  bool may_be_cut_off() const { return lines_.is_unterminated(); }
  bool has_extra_cells() const;

  // Without padding, or the apostrophe that keeps a spreadsheet from running it as a formula.
  std::string_view text(Column column) const;
  // These take any decimal mark and any grouping of thousands.
  std::optional<int64_t> integer(Column column) const;
  std::optional<double> real(Column column);  // throws Error if the file does not tell what 1,234 means
  // Whether it is a number of which a spreadsheet kept only the first digits, such as 8.1097E+14.
  bool is_rounded(Column column) const;

 private:
  bool take_row();
  char decimal_mark();

  const Input& input_;
  CsvHeader::Test test_;
  LineReader lines_;
  CsvHeader header_;
  uint64_t line_ = 0;
  std::string cells_;         // one after another, unquoted
  std::vector<size_t> ends_;  // of each in `cells_`
  std::optional<char> decimal_mark_;
};

}  // namespace wavelens::importers
