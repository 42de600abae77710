// The CSV tables of totals by name, which stand in for a trace where there is none.
#pragma once

#include "import/amd/csv_processes.hpp"

namespace wavelens::importers::amd {

// Whether the file sums the other files of totals.
bool is_domain_stats(std::string_view file_name);
bool is_call_stats(std::string_view file_name);

void read_stats(CsvTable& table, CsvProcesses& processes, Trace& trace);

}  // namespace wavelens::importers::amd
