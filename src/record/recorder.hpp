#pragma once

#include <string>

#include "record/options.hpp"

namespace wavelens::record {

struct Recorded {
  std::string path;
  int wait_status = 0;
};

// Runs the command and records it. Throws Error, or CommandError (program.hpp), only before the command
// starts.
Recorded record(const RecordOptions& options);

}  // namespace wavelens::record
