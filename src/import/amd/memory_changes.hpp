#pragma once

#include "import/amd/process_tracks.hpp"

namespace wavelens::importers::amd {

// Adds one process's allocations and frees, given in any order. With `adds_use`, also the counter of memory
// in use that follows from them.
void add_memory_changes(std::vector<MemoryChange> changes, bool adds_use, ProcessTracks& tracks,
                        Trace& trace);

}  // namespace wavelens::importers::amd
