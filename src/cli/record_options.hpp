#pragma once

#include <vector>

#include "cli/command.hpp"
#include "record/options.hpp"

namespace wavelens::cli {

std::vector<Option> record_options();

// Throws UsageError for a wrong value, and for options that cannot go together.
record::RecordOptions record_options_from(const Arguments& arguments);

}  // namespace wavelens::cli
