#include "binary/effort.hpp"

#include <sched.h>

#include <system_error>
#include <thread>
#include <vector>

namespace wavelens::binary {

size_t available_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

void run_on_threads(size_t threads, const std::function<void()>& work) {
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < threads) others.emplace_back(work);
  } catch (const std::system_error&) {
    // At the limit on threads, those that did start take all the work.
  }
  work();
}

}  // namespace wavelens::binary
