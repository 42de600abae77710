// Polls that find nothing come by the million. Each thread counts them by where they were called from, and
// tells the recorder before its next other call, and otherwise a hundred times a second.
#pragma once

#include <cstdint>

#include "runtime/probe_host.hpp"

namespace wavelens::mpi {

void prepare_tallies();
void count_poll(uint32_t function, runtime::CallSite site, uint64_t start, uint64_t end);
void flush_tallies(uint64_t ticks);

}  // namespace wavelens::mpi
