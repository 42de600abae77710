// Lists of the calls of a library, whose spans are named by the function.
#pragma once

#include <map>

#include "analysis/profile.hpp"
#include "analysis/sheets/sheet.hpp"

namespace wavelens::analysis {

using CallsByName = std::map<model::StringId, SpanStatistics>;
using CallsByPath = std::map<std::pair<model::StringId, PathId>, SpanStatistics>;

SheetList call_name_list(const model::Run& run, std::string name, std::string title,
                         const CallsByName& by_name);
SheetList call_path_list(const model::Run& run, const CallsByPath& by_path, int64_t total);

}  // namespace wavelens::analysis
