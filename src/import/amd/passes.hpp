// A GPU counts few things at once, so a profiler runs the program again for each set of counters.
#pragma once

#include <string>
#include <vector>

#include "import/amd/process_builder.hpp"

namespace wavelens::importers::amd {

struct Pass {
  ProcessBuilder* process = nullptr;  // it holds its dispatches
  std::string folder;                 // such as "pmc_2/", or empty
};

// Of each set that are passes of one process, one takes the counters of the others, which are dropped. Passes
// differ in their folder or their counters, where ranks do not. They must also launch the same kernels,
// unless they are known to be of one program.
void merge_passes(const std::vector<Pass>& passes, bool is_one_program, Trace& trace);

}  // namespace wavelens::importers::amd
