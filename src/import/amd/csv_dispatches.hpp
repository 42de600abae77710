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

  Counted read_row(CsvTable& table, const Columns& columns);
  std::pair<ProcessBuilder*, int64_t> key_of(const Counted& row) const;

  CsvProcesses& processes_;
  Trace& trace_;
  bool has_dispatch_ids_;
  std::vector<Counted> counted_;  // with no process once it is joined
  std::map<std::pair<ProcessBuilder*, int64_t>, size_t> places_;
};

}  // namespace wavelens::importers::amd
