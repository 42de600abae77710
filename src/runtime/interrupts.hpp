#pragma once

#include <atomic>
#include <csignal>

namespace wavelens::runtime {

enum class Interrupt { kForeign, kPeriod, kTick };

// Which of our sources raised the sampling signal, if either did.
Interrupt classify(const siginfo_t& info);

// The two sources that interrupt one thread: a perf event where it is allowed, and a CPU-time timer.
class Interrupts {
 public:
  // Any thread of the process may call this.
  void start_perf_event(long tid);
  // The rest are for the thread itself.
  void start_timer(long tid);
  void stop();
  // During a long pause only the timer runs, which costs next to nothing. Safe in a signal handler.
  void doze();
  void wake();
  // In the child of a fork, which inherits neither.
  void forget();

  bool has_perf_event() const { return event_page_.load(std::memory_order_relaxed) != nullptr; }

 private:
  static constexpr int kNoTimer = -1;

  std::atomic<void*> event_page_ = nullptr;  // this mapping is what keeps the event open
  int timer_ = kNoTimer;
  bool is_dozing_ = false;
};

}  // namespace wavelens::runtime
