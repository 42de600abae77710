#pragma once

#include <cstdint>

#include "format/batch_builder.hpp"
#include "record/module_files.hpp"
#include "record/run_clock.hpp"

namespace wavelens::record {

// The batch that all of a process's rings are translated into, and what they share to do so.
struct ProcessBatch {
  ModuleFiles& files;
  const RunClock& clock;
  format::Process identity;
  uint32_t own_pid = 0;

  format::BatchBuilder builder;
  uint64_t number = 1;  // of the batch; ids from an earlier one are void

  uint64_t thread_count = 0;
  int64_t inherited_cpu_ns = 0;  // used before exec by the thread that called it, and charged there
  int64_t cpu_ns = 0;
  const format::Module* generated_code = nullptr;
};

}  // namespace wavelens::record
