#include "probes/gpu/flusher.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/ticks.hpp"
#include "format/ring_records.hpp"

namespace wavelens::gpu {
namespace {

constexpr int64_t kFirstInterval = 100 * kMillisecond;
constexpr int64_t kLongestWait = 5 * kSecond;

Flush vendor_flush = nullptr;
pid_t owner = 0;
std::atomic<bool> is_stopping;
// Final flushes asked for, and made.
std::atomic<uint32_t> requested;
std::atomic<uint32_t> completed;

void wait_for_change(std::atomic<uint32_t>& word, uint32_t value, int64_t timeout_ns) {
  const timespec timeout = to_timespec(timeout_ns);
  raw_syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, &timeout);
}

void wake(std::atomic<uint32_t>& word) {
  raw_syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

void* keep_flushing(void*) {
  pthread_setname_np(pthread_self(), ring::kOwnThreadName);
  int64_t interval_ns = kFirstInterval;
  for (bool is_last = false; !is_last;) {
    wait_for_change(requested, completed, interval_ns);
    const uint32_t request = requested;
    const bool is_final = request != completed;
    is_last = is_final && is_stopping;
    interval_ns = vendor_flush(is_final);
    completed = request;
    wake(completed);
  }
  return nullptr;
}

void request_flush() {
  const uint32_t request = ++requested;
  wake(requested);
  const int64_t deadline = raw_clock_ns(CLOCK_MONOTONIC) + kLongestWait;
  for (uint32_t done = completed; done < request && raw_clock_ns(CLOCK_MONOTONIC) < deadline;
       done = completed) {
    wait_for_change(completed, done, kFirstInterval);
  }
}

}  // namespace

void start_flushing(Flush flush) {
  vendor_flush = flush;
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);  // the program's signals are not for this thread
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, keep_flushing, nullptr) == 0) {
    pthread_detach(thread);
    owner = getpid();
    std::atexit(stop_flushing);  // it runs before the vendor's own handlers, after which no call is safe
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

void flush_and_wait() {
  if (getpid() == owner && !is_stopping) request_flush();
}

void stop_flushing() {
  if (getpid() == owner && !is_stopping.exchange(true)) request_flush();
}

bool has_stopped_flushing() {
  return is_stopping;
}

}  // namespace wavelens::gpu
