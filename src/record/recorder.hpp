#pragma once

#include <string>
#include <vector>

namespace wavelens::record {

constexpr double kDefaultRateHz = 1000;
constexpr double kHighestRateHz = 20'000;  // beyond it, a virtual machine does little but deliver signals

struct RecordOptions {
  std::vector<std::string> command;
  std::string output;  // empty for a name made from the program and the time
  bool may_replace = false;
  bool keep_source = true;
  double rate_hz = kDefaultRateHz;
};

struct Recorded {
  std::string path;
  int wait_status = 0;
};

// Runs the command and records it. Throws Error, or CommandError (program.hpp), only before the command
// starts.
Recorded record(const RecordOptions& options);

}  // namespace wavelens::record
