// A report as named values and flat tables. The names are a promise to users' scripts: see docs/report.md.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "analysis/report.hpp"
#include "analysis/table.hpp"

namespace wavelens::analysis {

struct ReportTables {
  std::vector<std::pair<std::string, Value>> fields;
  std::vector<std::pair<std::string, Table>> tables;  // the view's main table is the first
};

// The sheet must outlive the result.
Table list_table(const model::Run& run, const Sheet& sheet, const SheetList& list);

// The report must outlive the result.
ReportTables tables_of(const Report& report);

}  // namespace wavelens::analysis
