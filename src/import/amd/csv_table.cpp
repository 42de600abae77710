#include "import/amd/csv_table.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "import/amd/words.hpp"

namespace wavelens::importers::amd {
namespace {

constexpr size_t kLongestQuote = 40;
constexpr std::string_view kOpenOriginal =
    "Open the file that the profiler wrote. To edit one in a spreadsheet, import its columns as text.";
constexpr std::string_view kMendRow = "Mend or delete the row, or make the file again.";

bool stands_for_nothing(std::string_view cell) {
  const std::string word = lower_case(cell);
  return word.empty() || word == "nan" || word == "n/a" || word == "none" || word == "null";
}

bool is_sum_label(std::string_view cell) {
  return cell == "Total" || cell == "TOTAL" || cell == "Grand Total";
}

}  // namespace

CsvTable::CsvTable(const Input& input)
    : CsvReader(input, is_known_header),
      input_(input),
      start_(find({"starttimestamp", "beginns"})),
      end_(find({"endtimestamp", "endns"})),
      correlation_(find({"correlationid"})) {}

void CsvTable::open(const Input& input, Trace& trace, const std::function<void(CsvTable&)>& read) {
  trace.salvage(input, [&] {
    CsvTable table(input);
    trace.salvage(input, [&] { read(table); });
    for (const auto& [effect, fault] : table.faults_) trace.add_loss(fault.reason, fault.remedy, fault.count);
  });
}

void CsvTable::note(std::string_view effect, Column column, std::string_view remedy) {
  auto known = faults_.find(effect);
  if (known == faults_.end()) {
    const std::string example =
        column >= header().names.size()
            ? ""
            : fmt::format(", where {} is '{}'", printable(header().names[column].substr(0, kLongestQuote)),
                          printable(text(column).substr(0, kLongestQuote)));
    const std::string reason =
        fmt::format("{}: first in line {} of {}{}", effect, line(), shell_quoted(input_.path), example);
    known = faults_.emplace(effect, Fault{reason, std::string(remedy)}).first;
  }
  ++known->second.count;
}

void CsvTable::leave_out(Column column, std::string_view what_belongs) {
  if (may_be_cut_off() && text(column).empty()) throw Damage(fmt::format("is cut off in line {}", line()));
  note(fmt::format("a row has no {}, and was left out", what_belongs), column, kMendRow);
}

bool CsvTable::next_row(Column name) {
  while (next()) {
    if (has_extra_cells()) {
      note("a row has more cells than the header, and was left out", CsvHeader::kAbsent,
           "Put quotes round each cell that holds the separator.");
    } else if (is_sum_label(text(0))) {
      note("a row sums the others, and was left out", 0, "Delete it.");
    } else if (name != CsvHeader::kAbsent && text(name).empty()) {
      leave_out(name, "name");
    } else {
      return true;
    }
  }
  return false;
}

int64_t CsvTable::number(Column column) {
  if (const std::optional<int64_t> value = integer(column)) return *value;
  if (!stands_for_nothing(text(column))) note("a cell is no number, and was left out", column, kMendRow);
  return kUntold;
}

std::optional<double> CsvTable::counter_value(Column column) {
  const std::optional<double> value = real(column);
  if (!value && !stands_for_nothing(text(column)))
    note("a cell is no number, and was left out", column, kMendRow);
  // Programs write a small e, and only where the digits that they leave off are zeros.
  if (value && is_rounded(column) && has_any(text(column), {"E"}))
    note("a spreadsheet has rounded a value", column, kOpenOriginal);
  return value;
}

std::optional<int64_t> CsvTable::time(Column column) {
  if (is_rounded(column)) {
    note("a spreadsheet has rounded a row's times, so it was left out", column, kOpenOriginal);
    return std::nullopt;
  }
  const std::optional<int64_t> value = integer(column);
  if (!value) leave_out(column, "time in nanoseconds");
  return value;
}

std::optional<int64_t> CsvTable::total(Column column) {
  const int64_t value = integer(column).value_or(kUntold);
  if (value < 0) {
    leave_out(column, "time in nanoseconds");
    return std::nullopt;
  }
  if (is_rounded(column)) note("a spreadsheet has rounded a value", column, kOpenOriginal);
  return value;
}

// The end is often the last cell, and is far too early if it has lost digits.
void CsvTable::check_is_whole(const Times& times) const {
  if (may_be_cut_off() && times.end < times.start) throw Damage(fmt::format("is cut off in line {}", line()));
}

std::optional<Times> CsvTable::times() {
  const std::optional<int64_t> start = time(start_);
  const std::optional<int64_t> end = start ? time(end_) : std::nullopt;
  if (!end) return std::nullopt;
  check_is_whole({*start, *end});
  return Times{*start, *end};
}

void CsvTable::take_times(Dispatch& dispatch) {
  const std::optional<int64_t> start = integer(start_);
  const std::optional<int64_t> end = integer(end_);
  const bool is_coarse = is_rounded(start_) || is_rounded(end_);
  dispatch.times = {start.value_or(end.value_or(0)), end.value_or(0)};
  dispatch.has_times = start && end && !is_coarse;
  if (is_coarse) {
    note("a spreadsheet has rounded a kernel's times, so they are unknown",
         is_rounded(start_) ? start_ : end_, kOpenOriginal);
  } else if (end_ != CsvHeader::kAbsent) {
    check_is_whole(dispatch.times);
    if (!dispatch.has_times) note("a kernel has no times", start ? end_ : start_, kMendRow);
  }
}

}  // namespace wavelens::importers::amd
