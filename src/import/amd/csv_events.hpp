// The CSV tables whose rows stand alone.
#pragma once

#include "import/amd/csv_processes.hpp"

namespace wavelens::importers::amd {

void read_calls(CsvTable& table, CsvProcesses& processes);
void read_copies(CsvTable& table, CsvProcesses& processes);
void read_memory(CsvTable& table, CsvProcesses& processes);
void read_pc_samples(CsvTable& table, CsvProcesses& processes);

}  // namespace wavelens::importers::amd
