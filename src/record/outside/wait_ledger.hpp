#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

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
    bool is_blocked = false;
    bool is_busy = false;  // whole waits have come and gone since the last look
  };

  struct Shares {
    bool has_ended = false;  // the wait that the last look saw
    bool is_new = false;     // the wait that this look saw
    int64_t ended_ns = 0;
    int64_t present_ns = 0;
    int64_t runnable_ns = 0;
  };

  explicit WaitLedger(const Look& start) : last_(start), start_ns_(start.now_ns) {}

  Shares on_look(const Look& look) {
    const int64_t gap_ns = std::max<int64_t>(look.now_ns - last_.now_ns, 0);
    const bool goes_on = last_.is_blocked && look.is_blocked && look.clocks.turns == last_.clocks.turns;
    Shares shares{last_.is_blocked && !goes_on, look.is_blocked && !goes_on};
    shares.runnable_ns = advance_to(look);

    if (look.is_busy) {
      if (shares.has_ended) shares.ended_ns = borrow(gap_ns / 2);
      if (shares.is_new) shares.present_ns = borrow(gap_ns / 2);
    } else {
      if (shares.has_ended)
        shares.ended_ns = take(look.is_blocked ? std::min(gap_ns, recent_ns_) / 2 : gap_ns / 2);
      if (look.is_blocked) shares.present_ns = take(gap_ns);
    }
    if (shares.is_new) {
      first_seen_ns_ = look.now_ns;
      gap_before_ns_ = gap_ns;
    }
    if (look.is_blocked) unseen_ns_ += std::exchange(recent_ns_, 0);
    return shares;
  }

  // From the thread itself, at its end, when its clocks are exact too.
  Shares on_last_word(const Look& word) {
    if (word.now_ns <= last_.now_ns) return {};
    const int64_t gap_ns = word.now_ns - last_.now_ns;
    Shares shares{last_.is_blocked};
    shares.runnable_ns = advance_to(word);
    if (shares.has_ended) shares.ended_ns = take(word.is_busy ? gap_ns / 2 : gap_ns);
    doubt_ns_ = 0;
    return shares;
  }

  // Time that surely belongs to no wait that was seen.
  int64_t unseen_ns() const { return std::max<int64_t>(unseen_ns_ + recent_ns_ - doubt_ns_, 0); }
  int64_t take_unseen() {
    const int64_t taken_ns = unseen_ns();
    if (taken_ns > 0) recent_ns_ += std::exchange(unseen_ns_, 0) - taken_ns;
    return taken_ns;
  }

  // Whether the wait that was seen last is so short that others like it can go unseen.
  bool could_have_been_missed(int64_t now_ns) const { return now_ns - first_seen_ns_ < 2 * gap_before_ns_; }
  const Look& last_look() const { return last_; }

  static constexpr int64_t kLargestDebt = 20 * kMillisecond;

 private:
  static constexpr int64_t kLongestTick = 10 * kMillisecond;

  // Returns the time in the queue. A thread there has no word of it until its turn comes, and a running one's
  // clock lags by a tick.
  int64_t advance_to(const Look& look) {
    const int64_t gap_ns = look.now_ns - last_.now_ns;
    const int64_t cpu_ns = look.clocks.cpu_ns - last_.clocks.cpu_ns;
    const int64_t runnable_ns = std::max<int64_t>(look.clocks.runnable_ns - last_.clocks.runnable_ns, 0);
    recent_ns_ += gap_ns - cpu_ns - runnable_ns;
    doubt_ns_ = look.is_blocked ? 0 : (cpu_ns != 0 ? kLongestTick : doubt_ns_) + gap_ns;
    last_ = look;
    return runnable_ns;
  }

  int64_t take(int64_t most_ns) {
    const int64_t taken_ns = std::max<int64_t>(std::min(most_ns, recent_ns_), 0);
    recent_ns_ -= taken_ns;
    return taken_ns;
  }

  // Among many short waits, one that is seen stands for half of each gap beside it. That is right on average
  // only if it may be more than has been waited so far, so the total may run ahead by up to 1%.
  int64_t borrow(int64_t most_ns) {
    const int64_t credit_ns = std::min(kLargestDebt, (last_.now_ns - start_ns_) / 100);
    const int64_t taken_ns = std::max<int64_t>(std::min(most_ns, unseen_ns_ + recent_ns_ + credit_ns), 0);
    unseen_ns_ -= taken_ns;
    return taken_ns;
  }

  Look last_;
  int64_t start_ns_;
  int64_t unseen_ns_ = 0;  // given to no wait, up to the last look that found it blocked
  int64_t recent_ns_ = 0;  // the same since
  int64_t doubt_ns_ = 0;   // how much of that may yet turn out to be CPU time or time in the queue
  int64_t first_seen_ns_ = 0;
  int64_t gap_before_ns_ = 0;
};

}  // namespace wavelens::record
