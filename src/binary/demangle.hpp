#pragma once

#include <string>
#include <string_view>

namespace wavelens::binary {

// The source-level name for a mangled one, and any other text unchanged.
std::string demangle(std::string_view name);

}  // namespace wavelens::binary
