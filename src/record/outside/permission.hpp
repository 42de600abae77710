#pragma once

#include <cstdint>

namespace wavelens::record {

// Returns the pid of the process, which may have been named by one of its threads. Throws Error, with the
// permission that is missing, unless its memory can be read.
uint32_t check_can_attach(uint32_t pid);

}  // namespace wavelens::record
