// What /proc says of one thread. Reading it neither stops nor wakes the thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/file.hpp"

namespace wavelens::record {

// The scheduler brings these up to date when the thread stops running, and the first at each tick too.
struct TaskClocks {
  int64_t cpu_ns = 0;
  int64_t runnable_ns = 0;
  uint64_t turns = 0;  // on a processor

  bool operator==(const TaskClocks&) const = default;
};

struct TaskPosition {
  enum State : uint8_t { kRunning, kBlocked, kBlockedOutOfSight, kGone };

  State state = kGone;
  uint64_t pc = 0;
  uint64_t sp = 0;
  uint64_t futex = 0;  // the word that it sleeps on, if it does

  bool is_blocked() const { return state == kBlocked || state == kBlockedOutOfSight; }
};

class TaskFiles {
 public:
  TaskFiles(uint32_t pid, uint32_t tid);

  // Empty once the thread has gone.
  std::optional<TaskClocks> clocks() const;
  TaskPosition position() const;
  // How often it has blocked.
  std::optional<int64_t> waits() const;
  // In its innermost PID namespace.
  uint32_t own_tid() const;

 private:
  std::optional<int64_t> last_number_in_status(std::string_view key) const;

  std::string directory_;
  Fd schedstat_;
  Fd syscall_;
};

// Whether this kernel keeps TaskClocks.
bool has_task_clocks();
// How far a running thread's `cpu_ns` can be behind: a tick, or far more if some processors have none.
int64_t longest_clock_lag_ns();

}  // namespace wavelens::record
