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

const runtime::ProbeHost* runtime_host = nullptr;
Flush vendor_flush = nullptr;
sigset_t programs_mask;
pid_t owner = 0;
std::atomic<bool> is_ending;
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
  runtime_host->count_own_thread(1);
  int64_t interval_ns = kFirstInterval;
  bool is_alone = false;
  for (bool is_last = false; !is_last;) {
    wait_for_change(requested, completed, interval_ns);
    is_alone = runtime_host->only_own_threads_remain();
    if (is_alone) is_stopping = true;
    const uint32_t request = requested;
    const bool is_asked = request != completed;
    is_last = is_alone || (is_asked && is_stopping);
    const Occasion asked_for = is_ending ? Occasion::kEnd : Occasion::kExec;
    interval_ns = vendor_flush(is_last ? Occasion::kEnd : is_asked ? asked_for : Occasion::kRoutine);
    completed = request;
    wake(completed);
  }
  runtime_host->count_own_thread(-1);
  // The last thread runs the program's exit handlers, which signals must be able to reach.
  if (is_alone) pthread_sigmask(SIG_SETMASK, &programs_mask, nullptr);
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

// Safe in a signal handler, where the vendor's code is not.
void flush_and_wait(bool is_before_exec) {
  if (getpid() != owner || is_stopping) return;
  if (!is_before_exec) is_ending = true;
  request_flush();
}

}  // namespace

void start_flushing(const runtime::ProbeHost& host, Flush flush) {
  runtime_host = &host;
  vendor_flush = flush;
  host.attach(flush_and_wait);
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &programs_mask);  // the program's signals are not for this thread
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, keep_flushing, nullptr) == 0) {
    pthread_detach(thread);
    owner = getpid();
    std::atexit(stop_flushing);  // it runs before the vendor's own handlers, after which no call is safe
  }
  pthread_sigmask(SIG_SETMASK, &programs_mask, nullptr);
}

void stop_flushing() {
  if (getpid() == owner && !is_stopping.exchange(true)) request_flush();
}

bool has_stopped_flushing() {
  return is_stopping;
}

}  // namespace wavelens::gpu
