// A GPU counts few things at once, so a profiler runs the program again for each set of counters.
#pragma once

#include <string>
#include <vector>

#include "import/amd/process_builder.hpp"

namespace wavelens::importers::amd {

// What the names of files and folders say about the processes in them.
enum class Layout : uint8_t {
  kUnknown,
  kPassFolders,  // rocprofv3's pmc_N: one program
  kWorkload,     // ROCm Compute Profiler's: one program, and one file's times may be copied into the others
};

struct Pass {
  ProcessBuilder* process = nullptr;  // it holds its dispatches
  std::string folder;                 // such as "pmc_2/", or empty
  bool is_joined = false;             // from other passes, so that its times may be their means
};

struct Merged {
  uint64_t passes = 0;
  uint64_t processes = 0;  // that they became
};

// Of each set that are passes of one process, one takes the counters of the others, which are dropped. Passes
// differ in their folder or their counters, and never run at the same time. They must also launch the same
// kernels on the same GPUs, unless they are known to be of one program.
void merge_passes(const std::vector<Pass>& passes, Layout layout, Merged& merged, Trace& trace);

}  // namespace wavelens::importers::amd
