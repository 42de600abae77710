// What a run had to run on.
#pragma once

#include <string_view>

namespace wavelens::format::fact {

// How many processors the recorder was allowed, which the program inherits. Older recordings lack it.
constexpr std::string_view kProcessors = "processors";

}  // namespace wavelens::format::fact
