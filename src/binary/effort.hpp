#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace wavelens::binary {

// What naming may use.
struct Effort {
  size_t threads = 1;
  bool may_download = false;
  bool keep_memory_low = false;  // only with one thread
  // Called from any thread, at least once for each piece of work. Each stage counts from zero.
  std::function<void(uint64_t done, uint64_t total)> on_progress = [](uint64_t, uint64_t) {};
};

// The cores that this process may run on.
size_t available_cores();

// Runs `work` on this thread and on up to `threads - 1` others, and returns when all have.
void run_on_threads(size_t threads, const std::function<void()>& work);

}  // namespace wavelens::binary
