// Moves a running process's sampling from SIGTRAP to SIGURG.

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <string_view>

#include "runtime/process.hpp"
#include "runtime/signals.hpp"
#include "runtime/thread.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::runtime {
namespace {

constexpr timespec kPause = to_timespec(200 * kMicrosecond);

std::atomic<long> changing_process;  // its id, so that the child of a fork does not wait for its parent

bool is_runnable(long tid) {
  char path[] = "/proc/self/task/////////////stat";
  for (char* digit = path + sizeof path - sizeof "/stat"; tid != 0; tid /= 10)
    *--digit = static_cast<char>('0' + tid % 10);
  char line[64];
  const TransientFd file(raw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
  std::string_view text(line, std::max(raw_syscall(SYS_read, file.get(), line, sizeof line), 0L));
  text.remove_prefix(text.rfind(')') + 1);
  return text.starts_with(" R");
}

// A thread that was preempted may have a SIGTRAP on its way, which it takes as soon as it runs.
void wait_until_it_has_run(long tid, int64_t deadline_ns) {
  constexpr int64_t kEnoughNs = 100 * kMicrosecond;
  const int64_t cpu_ns = raw_clock_ns(cpu_clock_of(tid));
  while (is_runnable(tid) && raw_clock_ns(cpu_clock_of(tid)) < cpu_ns + kEnoughNs &&
         raw_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
    raw_syscall(SYS_nanosleep, &kPause, nullptr);
}

void change_signal() {
  const SignalsBlocked blocked;
  handle_sigurg_instead();
  for (Thread* thread = Thread::newest(); thread != nullptr; thread = thread->older())
    thread->interrupts.change_signal();
  const int64_t deadline_ns = raw_clock_ns(CLOCK_MONOTONIC) + kSecond;
  for (const Thread* thread = Thread::newest(); thread != nullptr; thread = thread->older()) {
    if (thread != Thread::current() && thread->tid != 0) wait_until_it_has_run(thread->tid, deadline_ns);
  }
}

}  // namespace

void leave_sigtrap() {
  if (process.signal == 0 || !process.is_this_one()) return;
  const int saved_errno = errno;
  while (changing_process.exchange(process.pid) == process.pid) raw_syscall(SYS_nanosleep, &kPause, nullptr);
  if (process.signal == SIGTRAP) change_signal();
  changing_process = 0;
  follow_signal_change();
  errno = saved_errno;
}

}  // namespace wavelens::runtime
