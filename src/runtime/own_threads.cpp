#include "runtime/own_threads.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>

#include "base/raw_syscall.hpp"

namespace wavelens::runtime {
namespace {

std::atomic<nlink_t> own_threads;
std::atomic<bool> has_main_ended;

}  // namespace

void count_own_thread(int change) {
  own_threads += change;
}

void note_end_of_main_thread() {
  has_main_ended = true;
}

void forget_own_threads() {
  own_threads = 0;
  has_main_ended = false;
}

// It opens nothing, as that could take a descriptor's number from the program. A main thread that has ended
// is still listed, but has no executable.
bool only_own_threads_remain() {
  constexpr nlink_t kLinksWithMainThread = 3;
  struct stat tasks {};
  if (raw_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) != 0) return has_main_ended;
  char letter = 0;
  return tasks.st_nlink <= kLinksWithMainThread + own_threads &&
         (has_main_ended || raw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", &letter, 1) == -ENOENT);
}

}  // namespace wavelens::runtime
