// The options that choose the functions to trace.
#pragma once

#include "cli/command.hpp"
#include "record/trace/options.hpp"

namespace wavelens::cli {

std::vector<Option> trace_options();
// Throws UsageError.
record::TraceOptions trace_from(const Arguments& arguments);

}  // namespace wavelens::cli
