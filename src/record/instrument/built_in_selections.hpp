#pragma once

#include <functional>
#include <string>
#include <vector>

#include "record/trace/options.hpp"

namespace wavelens::record {

using SelectionParser = std::function<TraceOptions(const std::vector<std::string>& command)>;

// Several instrumented files may meet in one run, each with a selection of its own. The options are those of
// `first_file`, which started the recorder. Its limits on depth and time hold for all.
void use_built_in_selections(TraceOptions& options, const std::string& first_file, SelectionParser parse);

}  // namespace wavelens::record
