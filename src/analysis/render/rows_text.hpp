#pragma once

#include "analysis/render/data_formats.hpp"
#include "analysis/render/grid.hpp"

namespace wavelens::analysis::render {

// Any rows as a text table, with numbers in full. Rows too wide for that are listed one value to a line.
// A long result is laid out a page at a time.
void write_text(const RowStream& rows, const Style& style, const Sink& sink);

}  // namespace wavelens::analysis::render
