#pragma once

#include <string>

#include "record/options.hpp"

namespace wavelens::record {

struct Recorded {
  std::string path;
  int wait_status = 0;
  bool is_ours_to_sum_up = true;  // of a job's recorders, it is for one
  size_t recorder_count = 1;      // known only to that one
  bool was_told_to_stop = false;
  bool is_first_to_fail = false;  // in a job under `wavelens catch`, whose launcher may now kill the others
};

class Listener;
class RunClock;

// What the runtime is told.
ring::Session session_for(const RecordOptions& options, const Listener& listener, const RunClock& clock,
                          ring::PerfMode perf_mode);

// Runs the command and records it. Throws Error, or CommandError (program.hpp), only before the command
// starts. In a rank that is left out, the command takes the place of this process.
Recorded record(const RecordOptions& options);

}  // namespace wavelens::record
