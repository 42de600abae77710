#pragma once

#include "analysis/report.hpp"
#include "analysis/table.hpp"

namespace wavelens::analysis::render {

// The view's main table. The summary, which has none, is written as rows of section, name and value.
void write_csv(const Report& report, const Sink& sink);

// One object with all of the report's fields and tables.
void write_json(const Report& report, const Sink& sink);

}  // namespace wavelens::analysis::render
