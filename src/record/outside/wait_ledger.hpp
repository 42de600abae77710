#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.hpp"
#include "record/outside/task_files.hpp"

namespace wavelens::record {

// Divides the time that a thread spends off the processor, from looks at it now and then.
//
// What is neither CPU time nor time in the scheduler's queue was spent waiting, and while the thread is
// blocked both are exact. So the total is right however seldom we look. Only its division among waits is
// sampled: each gets the time between the looks that saw it, and its share of the gaps before and after. What
// is left over belongs to waits that no look saw.
class WaitLedger {
 public:
  struct Look {
    int64_t now_ns;
    TaskClocks clocks;
    bool is_blocked;
  };

  struct Shares {
    bool has_ended = false;  // the wait that the last look saw
    bool is_new = false;     // the wait that this look saw
    int64_t ended_ns = 0;
    int64_t present_ns = 0;
    int64_t runnable_ns = 0;
  };

  // The thread's time in the queue is not known until the first look.
  WaitLedger(int64_t start_ns, int64_t cpu_ns) : last_{start_ns, {cpu_ns, -1, 0}, false} {}

  Shares on_look(const Look& look) {
    const int64_t gap_ns = look.now_ns - last_.now_ns;
    const int64_t off_ns = gap_ns - (look.clocks.cpu_ns - last_.clocks.cpu_ns);
    Shares shares;
    shares.runnable_ns = last_.clocks.runnable_ns >= 0 ? look.clocks.runnable_ns - last_.clocks.runnable_ns
                         : look.is_blocked             ? 0
                                           : std::clamp<int64_t>(off_ns, 0, look.clocks.runnable_ns);
    unexplained_ns_ += off_ns - shares.runnable_ns;

    const bool goes_on = last_.is_blocked && look.is_blocked && look.clocks.turns == last_.clocks.turns;
    shares.has_ended = last_.is_blocked && !goes_on;
    shares.is_new = look.is_blocked && !goes_on;
    if (shares.has_ended)
      shares.ended_ns =
          take(look.is_blocked ? std::min(gap_ns, off_ns - shares.runnable_ns) / 2 : gap_ns / 2);
    if (look.is_blocked) shares.present_ns = take(gap_ns);
    if (shares.is_new) {
      first_seen_ns_ = look.now_ns;
      gap_before_ns_ = gap_ns;
    }
    // A thread in the queue has no word of it until its turn comes, and a running one's clock lags by a tick.
    const bool has_run = look.clocks.cpu_ns != last_.clocks.cpu_ns;
    doubt_ns_ = look.is_blocked ? 0 : (has_run ? kLongestTick : doubt_ns_) + gap_ns;
    last_ = look;
    return shares;
  }

  // From the thread itself, at its end. Returns the rest of the wait that was last seen.
  int64_t on_last_word(int64_t now_ns, int64_t cpu_ns) {
    if (now_ns <= last_.now_ns) return 0;
    const int64_t off_ns = now_ns - last_.now_ns - (cpu_ns - last_.clocks.cpu_ns);
    unexplained_ns_ += off_ns;
    const int64_t ended_ns = last_.is_blocked ? take(off_ns) : 0;
    last_ = {now_ns, {cpu_ns, last_.clocks.runnable_ns, last_.clocks.turns}, false};
    doubt_ns_ = 0;
    return ended_ns;
  }

  // Time that surely belongs to no wait that was seen.
  int64_t unseen_ns() const { return std::max<int64_t>(unexplained_ns_ - doubt_ns_, 0); }
  int64_t take_unseen() { return take(unseen_ns()); }

  // Whether the wait that was seen last is so short that others like it can go unseen.
  bool could_have_been_missed(int64_t now_ns) const { return now_ns - first_seen_ns_ < 2 * gap_before_ns_; }
  const Look& last_look() const { return last_; }

 private:
  static constexpr int64_t kLongestTick = 10 * kMillisecond;

  int64_t take(int64_t most_ns) {
    const int64_t taken_ns = std::max<int64_t>(std::min(most_ns, unexplained_ns_), 0);
    unexplained_ns_ -= taken_ns;
    return taken_ns;
  }

  Look last_;
  int64_t unexplained_ns_ = 0;
  int64_t doubt_ns_ = 0;  // how much of that may yet turn out to be CPU time or time in the queue
  int64_t first_seen_ns_ = 0;
  int64_t gap_before_ns_ = 0;
};

}  // namespace wavelens::record
