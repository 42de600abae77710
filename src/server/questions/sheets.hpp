// The views of `report` that the page shows as tables.
#pragma once

#include <vector>

#include "analysis/report.hpp"
#include "server/json.hpp"

namespace wavelens::server {

std::vector<analysis::View> tables_with_data(const model::Run& run);

// Throws UsageError if the view is no table.
analysis::Sheet make_table(const model::Run& run, std::string_view view, const analysis::Filter& filter);

// Writes the answer to "table".
void write_sheet(const model::Run& run, const analysis::Sheet& sheet, Json& json);

}  // namespace wavelens::server
