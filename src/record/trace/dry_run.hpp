#pragma once

#include <string>
#include <vector>

#include "record/trace/module_plan.hpp"

namespace wavelens::record {

struct DryRun {
  struct Module {
    std::string path;
    std::vector<PlannedFunction> functions;  // the chosen ones
  };

  std::vector<Module> modules;
  std::vector<format::Loss> complaints;
};

// What would be traced in a program or library and in the libraries that it is linked to. None of it runs.
// Throws Error.
DryRun dry_run(const std::string& command, const TraceOptions& options);

}  // namespace wavelens::record
