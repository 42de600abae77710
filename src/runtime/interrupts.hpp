#pragma once

#include <atomic>
#include <csignal>
#include <span>

#include "runtime/sampled_event.hpp"

namespace wavelens::runtime {

enum class Interrupt { kForeign, kPeriod, kTick, kEvent };

// Which of our sources raised the sampling signal, if any did.
Interrupt classify(const siginfo_t& info);

// A thread's CPU clock, as the kernel encodes it.
constexpr clockid_t cpu_clock_of(long tid) {
  return static_cast<clockid_t>(~tid * 8 + 6);
}

// The sources that interrupt one thread: a perf event on its clock where that is allowed, a CPU-time timer,
// and any other perf events that the user asked for.
class Interrupts {
 public:
  // Any thread of the process may call these two.
  void start_perf_event(long tid);
  // Has the timer raise the present sampling signal. The perf events close, and its next tick opens them
  // again.
  void change_signal();
  // The rest are for the thread itself.
  void start_timer(long tid);
  void stop();
  // During a long pause only the timer runs, which costs next to nothing. Safe in a signal handler.
  void doze();
  void wake();
  // In the child of a fork, which inherits none.
  void forget();

  bool has_perf_event() const { return event_page_.load(std::memory_order_relaxed) != nullptr; }
  // In the order of the session's.
  std::span<SampledEvent> events() { return {events_, event_count_.load(std::memory_order_relaxed)}; }
  // What classify() cannot tell where descriptors raise the signal.
  Interrupt refine(Interrupt interrupt, const siginfo_t& info) const;

 private:
  static constexpr int kNoTimer = -1;

  void open_perf_events(long tid);
  void create_timer();
  void start_sampled_events(long tid);
  void close_perf_events();

  std::atomic<void*> event_page_ = nullptr;  // this mapping is what keeps the event open
  std::atomic<long> clock_fd_ = -1;          // the number that its signals bear, though it is long closed
  SampledEvent events_[ring::kMostSampledEvents];
  std::atomic<size_t> event_count_ = 0;
  int timer_ = kNoTimer;
  long timed_tid_ = 0;
  std::atomic<bool> is_dozing_ = false;
  std::atomic<bool> is_changing_ = false;  // a lock on opening and closing any of them
};

}  // namespace wavelens::runtime
