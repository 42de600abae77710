// Runs work in child processes, so that a crash or a hang in it costs only its result.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"

namespace wavelens::record {

// Tells the parent how far the job is, and that it is alive. Any thread may call it.
using Heartbeat = std::function<void(uint64_t done, uint64_t total)>;

struct IsolatedJob {
  std::string label;                                 // for the progress line
  std::function<std::string(const Heartbeat&)> run;  // in the child
  // In the parent. Empty if the child crashed, threw or went silent.
  std::function<void(std::optional<std::string>)> on_end;
};

struct Isolation {
  size_t processes = 1;
  std::string progress_task;           // empty to show none
  int64_t patience_ns = 30 * kSecond;  // for a heartbeat
};

// For a child process. Its status is 0 if the work says that it succeeded, and a crash leaves no core file.
[[noreturn]] void work_and_exit(const std::function<bool()>& work);

// Where no process can be started, the job runs in this one.
void run_isolated(const std::vector<IsolatedJob>& jobs, const Isolation& isolation);

}  // namespace wavelens::record
