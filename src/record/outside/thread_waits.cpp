#include "record/outside/thread_waits.hpp"

#include "format/metrics.hpp"
#include "record/losses.hpp"
#include "record/outside/thread_samples.hpp"

namespace wavelens::record {
namespace {

// A long wait is written in pieces, so that a range of time gets its own part of it.
constexpr int64_t kLongestPiece = 100 * kMillisecond;
constexpr int64_t kLeastWorthWriting = 200 * kMicrosecond;

}  // namespace

void ThreadWaits::look(int64_t now_ns, const TaskClocks& clocks, const TaskPosition& position) {
  const WaitLedger::Look& last = ledger_.last_look();
  const bool goes_on = position.is_blocked() && last.is_blocked && clocks.turns == last.clocks.turns;
  std::optional<Wait> wait = position.is_blocked() && !goes_on ? read_wait(clocks, position) : std::nullopt;
  const bool was_short = ledger_.could_have_been_missed(last.now_ns);
  const WaitLedger::Shares shares = ledger_.on_look({now_ns, clocks, goes_on || wait});
  restlessness_ += ((position.is_blocked() && !goes_on ? 1 : 0) - restlessness_) / 16;
  held_runnable_ns_ += shares.runnable_ns;
  if (shares.is_new || shares.has_ended) last_change_ns_ = now_ns;

  if (shares.has_ended) {
    held_wait_ns_ += shares.ended_ns;
    if (was_short) short_ = present_;
    end_wait(now_ns);
  }
  if (wait) {
    present_ = std::move(*wait);
    ++waits_accounted_;
  }
  held_wait_ns_ += shares.present_ns;
  if (held_wait_ns_ >= kLongestPiece) write(present_, now_ns, std::exchange(held_wait_ns_, 0));
  if (ledger_.unseen_ns() >= (wait ? kLeastWorthWriting : kLongestPiece))
    settle_unseen(now_ns, thread_.files->waits(), false);
}

// Empty if the thread moved while its stack was read.
std::optional<ThreadWaits::Wait> ThreadWaits::read_wait(const TaskClocks& clocks,
                                                        const TaskPosition& position) {
  Wait wait;
  if (position.state == TaskPosition::kBlocked) {
    unwind::Registers registers;
    registers.set(unwind::arch::kPc, position.pc);
    registers.set(unwind::arch::kSp, position.sp);
    wait.path = thread_.stacks.read(thread_.remote, registers);
  }
  const std::optional<TaskClocks> after = thread_.files->clocks();
  if (!after || after->turns != clocks.turns || after->cpu_ns != clocks.cpu_ns) return std::nullopt;
  if (wait.path.empty()) wait.path = {thread_.process.paths.label(format::label::kForbidden)};

  wait.is_for_gil = thread_.stacks.is_gil(position.futex);
  if (wait.is_for_gil) {
    const auto is_python = [](const Frame& frame) {
      return frame.place->kind == format::LocationKind::kPython;
    };
    // How the interpreter sleeps on it says nothing, but the extension that asked for it does.
    while (wait.path.size() > 1 && !is_python(wait.path.back()) &&
           wait.path.back().place == wait.path.end()[-2].place)
      wait.path.pop_back();
    if (!is_python(wait.path.back())) wait.path.pop_back();
    wait.path.push_back(thread_.process.paths.label(format::kGilLabel));
  }
  return wait;
}

void ThreadWaits::end_wait(int64_t now_ns) {
  write(present_, now_ns, std::exchange(held_wait_ns_, 0));
  if (!short_.path.empty()) write(short_, now_ns, std::exchange(held_unseen_ns_, 0));
  // With no CPU sample in between, it was in the queue on its way out of this wait or an earlier one.
  if (held_runnable_ns_ >= kLeastWorthWriting) write_runnable(now_ns, present_.path);
}

// Where the thread has blocked no more often than we saw, the time was taken by a hypervisor or by
// interrupts.
void ThreadWaits::settle_unseen(int64_t now_ns, std::optional<int64_t> waits, bool is_final) {
  constexpr int64_t kMostHeld = kSecond;
  const bool has_missed_some = !waits || *waits > waits_accounted_;
  if (has_missed_some && !ledger_.last_look().is_blocked) last_change_ns_ = now_ns;
  waits_accounted_ = waits.value_or(waits_accounted_);
  (has_missed_some ? held_unseen_ns_ : held_runnable_ns_) += ledger_.take_unseen();
  if (!is_final && (ledger_.last_look().is_blocked || (short_.path.empty() && held_unseen_ns_ < kMostHeld)))
    return;
  const Wait unknown{{thread_.process.paths.label(format::label::kTooShort)}};
  write(short_.path.empty() ? unknown : short_, now_ns, std::exchange(held_unseen_ns_, 0));
}

void ThreadWaits::on_last_word(int64_t now_ns, int64_t cpu_ns, int64_t waits) {
  if (ledger_.last_look().is_blocked && ledger_.could_have_been_missed(now_ns)) short_ = present_;
  held_wait_ns_ += ledger_.on_last_word(now_ns, cpu_ns);
  settle_unseen(now_ns, waits, true);
  flush(true);
}

void ThreadWaits::on_cpu_sample(int64_t now_ns, const Path& path) {
  constexpr int64_t kLeastBesideSamples = 2 * kMillisecond;
  if (held_runnable_ns_ >= kLeastBesideSamples) write_runnable(now_ns, path);
  // Copying every path would cost more than it is worth.
  if (now_ns - last_cpu_sample_ns_ < kUsualInterval) return;
  last_cpu_sample_ns_ = now_ns;
  last_cpu_path_ = path;
}

void ThreadWaits::flush(bool is_final) {
  const WaitLedger::Look& last = ledger_.last_look();
  write(present_, last.now_ns, std::exchange(held_wait_ns_, 0));
  if (is_final) settle_unseen(last.now_ns, std::nullopt, true);
  if (held_runnable_ns_ < kLeastWorthWriting) return;
  const Path& nearest = last_cpu_path_.empty() ? present_.path : last_cpu_path_;
  write_runnable(last.now_ns,
                 nearest.empty() ? Path{thread_.process.paths.label(format::label::kTooShort)} : nearest);
}

void ThreadWaits::write(const Wait& wait, int64_t now_ns, int64_t value_ns) {
  if (value_ns <= 0) return;
  ProcessBatch& process = thread_.process;
  add_time(process, thread_.track, format::metric::kWaitTime, now_ns, value_ns, wait.path);
  if (wait.is_for_gil)
    add_time(process, thread_.track, format::metric::kGilWaitTime, now_ns, value_ns, wait.path);
  if (wait.path.front().is_label(format::label::kForbidden))
    process.builder.add_loss(losses::forbidden_stack());
}

void ThreadWaits::write_runnable(int64_t now_ns, const Path& path) {
  add_time(thread_.process, thread_.track, format::metric::kRunnableTime, now_ns,
           std::exchange(held_runnable_ns_, 0), path);
}

// The longer that nothing has changed, the less a few milliseconds either way matter.
int64_t ThreadWaits::wanted_interval_ns() const {
  constexpr int64_t kShortest = 2 * kMillisecond;
  constexpr int64_t kLongest = 40 * kMillisecond;
  constexpr double kRestless = 0.1;
  const WaitLedger::Look& last = ledger_.last_look();
  const int64_t calm_ns = last.now_ns - last_change_ns_;
  if (!last.is_blocked)
    return restlessness_ > kRestless ? kShortest : std::clamp(calm_ns / 32, kUsualInterval, kLongest);
  return std::clamp(calm_ns / 32, kShortest, std::clamp(calm_ns / 100, kUsualInterval, kLongest));
}

}  // namespace wavelens::record
