// A report for people. No line is wider than the style allows.
#pragma once

#include <string>

#include "analysis/render/grid.hpp"
#include "analysis/report.hpp"

namespace wavelens::analysis::render {

// `recording` is its path, for the commands that the summary suggests.
std::string report_text(const Report& report, const std::string& recording, const Style& style);

// One sentence, or nothing if the view is complete.
std::string left_out_text(const Report& report);

// A few lines for the end of a recording, from a summary. The last is the command to type next. That and the
// losses are left for the terminal to wrap, so that they can be copied.
std::string brief_text(const Report& report, const std::string& recording, const Style& style);

}  // namespace wavelens::analysis::render
