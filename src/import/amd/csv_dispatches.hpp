#pragma once

#include <map>
#include <tuple>

#include "import/amd/csv_processes.hpp"

namespace wavelens::importers::amd {

// Joins the tables of counters and of dispatches of one set of CSV files.
class CsvDispatches {
 public:
  // Early traces have no dispatch ids, and are joined by correlation id.
  CsvDispatches(CsvProcesses& processes, Trace& trace, bool has_dispatch_ids)
      : processes_(processes), trace_(trace), has_dispatch_ids_(has_dispatch_ids) {}

  // In this order.
  void read_counters(CsvTable& table);
  void read_dispatches(CsvTable& table);
  void finish();  // adds the dispatches that only the counters tell of

 private:
  struct Columns;
  struct Counted {
    ProcessBuilder* process = nullptr;
    Dispatch dispatch;
  };

  // Ids start again in each run, and files may have been concatenated.
  struct Key {
    ProcessBuilder* process = nullptr;
    int64_t id = 0;
    int64_t start = 0;
    int64_t end = 0;
    uint64_t part = 0;  // of the file

    auto members() const { return std::tie(process, id, start, end, part); }
    bool operator<(const Key& other) const { return members() < other.members(); }
    bool operator==(const Key&) const = default;
  };

  Counted read_row(CsvTable& table, const Columns& columns);
  Key key_of(const Counted& row, uint64_t part) const;
  void join_counters(Counted& row);

  CsvProcesses& processes_;
  Trace& trace_;
  bool has_dispatch_ids_;
  std::vector<Counted> counted_;  // with no process once it is joined
  std::map<Key, size_t> places_;  // of those not yet joined
};

}  // namespace wavelens::importers::amd
