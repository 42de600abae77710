#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.hpp"

namespace wavelens::runtime {

// Decides how much CPU time each interruption of a thread stands for, so that the samples add up to the
// thread's own CPU clock however many of them arrive.
//
// A perf event interrupts only user mode, and stands for one period. What those leave unexplained was spent
// in the kernel, and is charged at the next timer tick that finds the thread there. With no perf event, every
// tick takes all the time since the last.
class TimeLedger {
 public:
  struct Tick {
    int64_t cpu_ns;      // the thread's CPU clock
    int64_t user_ns;     // its user time, which the kernel counts by whole ticks
    int64_t counted_ns;  // its user and system time, counted likewise
    bool is_leaving_system_call;
    bool is_near_period_end;  // so the kernel may have been busy only with our own signal
  };

  enum class Verdict { kSkip, kSample, kSignalWasBlocked };

  void begin(int64_t period_ns) { *this = TimeLedger(period_ns); }
  TimeLedger() = default;

  // The time that the next sample carries. A sample that cannot be taken leaves it to the one after.
  int64_t due_ns() const { return due_ns_; }
  void settle() {
    charged_ns_ += due_ns_;
    due_ns_ = 0;
  }

  void on_period() {
    due_ns_ += period_ns_;
    user_ns_since_tick_ += period_ns_;
    tick_before_period_ = last_tick_;
  }

  Verdict on_tick(const Tick& tick, bool has_perf_event) {
    const int64_t user_ns = tick.user_ns - last_tick_.user_ns;
    const int64_t enough = has_perf_event ? least_to_charge(tick) : 1;
    const int64_t since_tick_ns = tick.cpu_ns - last_tick_.cpu_ns;
    // A tick in a system call is delivered when the call returns. If it were worth all the time up to then,
    // short calls would gain at the cost of the thread's other time in the kernel.
    const int64_t worth_ns = tick.counted_ns - last_tick_.counted_ns;
    const int64_t old_ns = backlog_ns_ - kOldTicksPerCharge * std::min(since_tick_ns, kLongerThanAnyTick);
    is_in_fault_ = !tick.is_leaving_system_call && enough != largest_backlog() &&
                   user_ns < std::min(since_tick_ns / 2, kShortestTick / 2);
    last_tick_ = tick;
    user_ns_since_tick_ = backlog_ns_ = 0;

    // The perf clock also runs while a hypervisor has taken the processor away. That is paid back.
    if (unexplained(tick.cpu_ns) < -period_ns_) due_ns_ += unexplained(tick.cpu_ns) + period_ns_;
    if (user_ns > longest_silence() && unexplained(tick.cpu_ns) > longest_silence()) {
      take_all(tick.cpu_ns);
      return Verdict::kSignalWasBlocked;
    }
    backlog_ns_ = unexplained(tick.cpu_ns);
    if (backlog_ns_ < enough) return Verdict::kSkip;
    const bool takes_all = !has_perf_event || enough == largest_backlog();
    const int64_t reserve_ns = std::min({backlog_ns_ - worth_ns, since_tick_ns, kLargestReserve});
    const int64_t left_ns = takes_all ? 0 : std::clamp<int64_t>(std::max(old_ns, reserve_ns), 0, backlog_ns_);
    take_all(tick.cpu_ns - left_ns);
    backlog_ns_ = left_ns;
    return Verdict::kSample;
  }

  // Whether the last tick found the thread in the kernel, with no system call to have taken it there.
  bool is_in_fault() const { return is_in_fault_; }

  // Whether most ticks since the last period found the thread in user mode. One that did not has then chanced
  // on a short visit to the kernel, and must not attract the time that is left when the thread ends.
  bool is_mostly_in_user_mode() const {
    return 2 * (last_tick_.user_ns - tick_before_period_.user_ns) >
           last_tick_.cpu_ns - tick_before_period_.cpu_ns;
  }

  // Ticks miss a thread that runs only between them, as on a crowded processor. Its time in the kernel is
  // then better charged nearby than at some later tick. Call take_backlog when this says so.
  bool has_missed_ticks() const {
    return user_ns_since_tick_ >= std::max(kLongerThanAnyTick, 4 * period_ns_);
  }
  void take_backlog(int64_t cpu_ns) {
    user_ns_since_tick_ = 0;
    if (unexplained(cpu_ns) >= period_ns_) take_all(cpu_ns);
  }

  void take_all(int64_t cpu_ns) {
    due_ns_ = cpu_ns - charged_ns_;
    backlog_ns_ = 0;
  }

  // More user time than this passes without a signal only if the signal is blocked.
  int64_t longest_silence() const { return 100 * kMillisecond + 4 * period_ns_; }

 private:
  static constexpr int64_t kShortestTick = kMillisecond;
  static constexpr int64_t kLongerThanAnyTick = 11 * kMillisecond;
  // Ticks may by chance miss the kernel for long. If the next to find it took all that, a function that
  // seldom enters the kernel would get the time of a phase before it. More than one tick's worth works a
  // backlog off.
  static constexpr int64_t kOldTicksPerCharge = 2;
  // A tick that finds a short visit to the kernel also stands for those that were missed, so it should get a
  // whole tick's worth. Other ticks leave that much over. Otherwise its share would depend on where in the
  // visit before the last tick fell, which in a steady loop is always the same place.
  static constexpr int64_t kLargestReserve = 4 * kMillisecond;

  explicit TimeLedger(int64_t period_ns) : period_ns_(period_ns) {}

  // The surer it is that the tick found the program in the kernel, the less has to be waiting.
  int64_t least_to_charge(const Tick& tick) const {
    constexpr int64_t kLeastInDoubt = 3 * kMillisecond;
    if (tick.is_leaving_system_call) return period_ns_;
    if (2 * (tick.user_ns - last_tick_.user_ns) >= tick.cpu_ns - last_tick_.cpu_ns) return largest_backlog();
    if (periods_explain(tick.cpu_ns - last_tick_.cpu_ns)) return largest_backlog();
    return tick.is_near_period_end ? std::max(kLeastInDoubt, 4 * period_ns_) : period_ns_;
  }

  // At a high rate, many ticks find the kernel busy with our own signals. But there are then enough periods
  // between two ticks to show that the program itself spent next to no time there.
  bool periods_explain(int64_t since_tick_ns) const {
    const int64_t next_to_none_ns = since_tick_ns / 20;
    return period_ns_ <= next_to_none_ns && since_tick_ns - user_ns_since_tick_ < next_to_none_ns;
  }

  int64_t unexplained(int64_t cpu_ns) const { return cpu_ns - charged_ns_ - due_ns_; }
  // Past this, time is charged wherever the thread is: the perf event is being throttled or has been stopped.
  int64_t largest_backlog() const { return std::max(32 * kMillisecond, 4 * period_ns_); }

  int64_t period_ns_ = 0;
  int64_t charged_ns_ = 0;
  int64_t due_ns_ = 0;
  int64_t user_ns_since_tick_ = 0;
  int64_t backlog_ns_ = 0;  // what the last tick left unexplained
  bool is_in_fault_ = false;
  Tick last_tick_{};
  Tick tick_before_period_{};
};

}  // namespace wavelens::runtime
