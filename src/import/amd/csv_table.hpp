#pragma once

#include <functional>
#include <map>

#include "import/amd/csv_kinds.hpp"
#include "import/amd/records.hpp"

namespace wavelens::importers::amd {

// One CSV file of AMD's, a row at a time. It keeps account of what is wrong with its rows.
class CsvTable : public CsvReader {
 public:
  // Calls `read`, and adds a loss for each kind of fault, which names the first row that has it.
  static void open(const Input& input, Trace& trace, const std::function<void(CsvTable&)>& read);

  Column find(std::initializer_list<std::string_view> keys) const { return header().find(keys); }
  const Input& input() const { return input_; }

  // Passes over rows that have more cells than the header, sum the others, or have nothing in that column.
  bool next_row(Column name = CsvHeader::kAbsent);

  // kUntold for an empty cell, and for any other that is no number.
  int64_t number(Column column);
  uint64_t correlation() { return static_cast<uint64_t>(std::max<int64_t>(number(correlation_), 0)); }
  std::optional<double> counter_value(Column column);

  // Of a row that is no use without them. Empty, with the fault noted, if they are not exact.
  std::optional<int64_t> time(Column column);
  std::optional<Times> times();
  std::optional<int64_t> total(Column column);  // one that was rounded is still of use
  // A kernel still has its name, shape and counters.
  void take_times(Dispatch& dispatch);

 private:
  struct Fault {
    std::string reason;
    std::string remedy;
    uint64_t count = 0;
  };

  explicit CsvTable(const Input& input);

  void note(std::string_view effect, Column column, std::string_view remedy);
  void leave_out(Column column, std::string_view what_belongs);
  void check_is_whole(const Times& times) const;

  const Input& input_;
  Column start_;
  Column end_;
  Column correlation_;
  std::map<std::string, Fault, std::less<>> faults_;  // by effect
};

}  // namespace wavelens::importers::amd
