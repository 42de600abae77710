// A perf-PID.map file, in which a runtime names the code that it generates: "START SIZE name" on each line.
#pragma once

#include "binary/addresses.hpp"
#include "format/names.hpp"

namespace wavelens::binary {

// Frames and function ranges for those addresses that have an entry. A later line wins, and a line that is no
// entry is passed over. While the runtime `is_running`, a last line with no end may be only half written.
format::Names read_perf_map(int fd, Addresses addresses, bool is_running);

}  // namespace wavelens::binary
