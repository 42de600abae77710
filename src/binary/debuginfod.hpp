#pragma once

#include <string>
#include <string_view>

#include "base/file.hpp"
#include "binary/effort.hpp"

namespace wavelens::binary {

// The servers in DEBUGINFOD_URLS. Empty unless the user has named some.
std::string_view debuginfod_servers();

// The debug file with a build id, from those servers or from libdebuginfod's own cache. Empty if they do not
// have it or the library is not installed.
Fd download_debug_file(const std::string& build_id, const Effort& effort);

}  // namespace wavelens::binary
