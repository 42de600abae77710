#include "record/outside/thread_waits.hpp"

#include <array>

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
  const WaitLedger::Look last = ledger_.last_look();
  // It has been woken, and only its next turn will tell how long ago.
  if (last.is_blocked && !position.is_blocked() && clocks == last.clocks) return;
  const bool goes_on = position.is_blocked() && last.is_blocked && clocks.turns == last.clocks.turns;
  std::optional<Wait> wait = position.is_blocked() && !goes_on ? read_wait(clocks, position) : std::nullopt;
  if (wait) ++waits_accounted_;
  const uint64_t turns = clocks.turns - last.clocks.turns;
  // More than one turn is either a wait or a preemption.
  const bool is_busy = (wait || last.is_blocked) && turns > 1 && has_missed_waits(thread_.files->waits());
  const bool was_short = ledger_.could_have_been_missed(last.now_ns);
  const WaitLedger::Shares shares = ledger_.on_look({now_ns, clocks, goes_on || wait, is_busy});
  restlessness_ += ((position.is_blocked() && !goes_on ? 1 : 0) - restlessness_) / 16;
  held_runnable_ns_ += shares.runnable_ns;
  if (shares.is_new || shares.has_ended) last_change_ns_ = now_ns;

  if (shares.has_ended) {
    held_wait_ns_ += shares.ended_ns;
    if (was_short) consider_as_short(turns);
    end_wait(now_ns);
  }
  if (wait) present_ = std::move(*wait);
  show_to_placer();
  turns_before_present_ = wait ? turns : 0;
  held_wait_ns_ += shares.present_ns;
  if (held_wait_ns_ >= kLongestPiece) write(present_, now_ns, std::exchange(held_wait_ns_, 0));

  const int64_t worth_settling_ns = !shares.is_new     ? kLongestPiece
                                    : has_missed_some_ ? WaitLedger::kLargestDebt
                                                       : kLeastWorthWriting;
  if (ledger_.unseen_ns() < worth_settling_ns) return;
  has_missed_waits(thread_.files->waits());
  settle_unseen(now_ns, false);
}

// A process may turn out to use OpenMP only after a wait has begun.
void ThreadWaits::show_to_placer() {
  Placer* placer = thread_.process.placer;
  if (placer != nullptr && ledger_.last_look().is_blocked && !present_.sighting)
    present_.sighting = placer->see_blocked(thread_.track, present_.path);
}

// The more turns that the thread took around a wait, the shorter it was, and the more of its like went
// unseen.
void ThreadWaits::consider_as_short(uint64_t turns_after) {
  const uint64_t turns = std::min(turns_before_present_, turns_after);
  if (turns < turns_around_short_) return;
  turns_around_short_ = turns;
  short_ = present_;
}

bool ThreadWaits::has_missed_waits(std::optional<int64_t> waits) {
  const bool has_missed = !waits || *waits > waits_accounted_;
  waits_accounted_ = waits.value_or(waits_accounted_);
  has_missed_some_ |= has_missed;
  return has_missed;
}

// Empty if the thread moved while its stack was read. Copying that first lets far shorter waits be seen.
std::optional<ThreadWaits::Wait> ThreadWaits::read_wait(const TaskClocks& clocks,
                                                        const TaskPosition& position) {
  const auto has_moved = [&] { return thread_.files->clocks() != clocks; };
  Wait wait;
  if (position.state == TaskPosition::kBlocked) {
    std::array<uint8_t, 8192> top;
    const size_t size = copy_remote_memory(thread_.remote.tid, position.sp, top);
    if (has_moved()) return std::nullopt;
    unwind::Registers registers;
    registers.set(unwind::arch::kPc, position.pc);
    registers.set(unwind::arch::kSp, position.sp);
    wait.path = thread_.stacks.read(thread_.remote, registers, {top.data(), size});
  }
  const bool is_native_and_whole = !wait.path.empty() &&
                                   wait.path[0].place->kind == format::LocationKind::kCode &&
                                   !thread_.stacks.has_interpreter();
  if (!is_native_and_whole && has_moved()) return std::nullopt;
  if (wait.path.empty()) wait.path = {thread_.process.paths.label(format::label::kForbidden)};

  wait.is_for_gil = thread_.stacks.is_gil(position.futex);
  if (wait.is_for_gil) {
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
  if (!short_.path.empty() && held_unseen_ns_ > 0) {
    write(short_, now_ns, std::exchange(held_unseen_ns_, 0));
    turns_around_short_ = 0;
  }
  // With no CPU sample in between, it was in the queue on its way out of this wait or an earlier one.
  if (held_runnable_ns_ >= kLeastWorthWriting) write_runnable(now_ns, present_.path);
}

// Where the thread has blocked no more often than we saw, the time was taken by a hypervisor or by
// interrupts.
void ThreadWaits::settle_unseen(int64_t now_ns, bool is_final) {
  constexpr int64_t kMostHeld = kSecond;
  if (has_missed_some_ && !ledger_.last_look().is_blocked) last_change_ns_ = now_ns;
  (std::exchange(has_missed_some_, false) ? held_unseen_ns_ : held_runnable_ns_) += ledger_.take_unseen();
  if (!is_final && (ledger_.last_look().is_blocked || (short_.path.empty() && held_unseen_ns_ < kMostHeld)))
    return;
  const Wait unknown{{thread_.process.paths.label(format::label::kTooShort)}};
  write(short_.path.empty() ? unknown : short_, now_ns, std::exchange(held_unseen_ns_, 0));
}

void ThreadWaits::on_last_word(int64_t now_ns, const ring::ThreadClocks& clocks) {
  const WaitLedger::Look last = ledger_.last_look();
  if (last.is_blocked && ledger_.could_have_been_missed(now_ns)) consider_as_short(0);
  const bool is_busy = has_missed_waits(clocks.waits) && ledger_.could_have_been_missed(now_ns);
  const TaskClocks known{clocks.cpu_ns, std::max(clocks.runnable_ns, last.clocks.runnable_ns),
                         last.clocks.turns};
  const WaitLedger::Shares shares = ledger_.on_last_word({now_ns, known, false, is_busy});
  held_wait_ns_ += shares.ended_ns;
  held_runnable_ns_ += shares.runnable_ns;
  settle_unseen(now_ns, true);
  flush(false);
}

void ThreadWaits::on_death(int64_t now_ns) {
  const WaitLedger::Look last = ledger_.last_look();
  if (last.is_blocked && now_ns > last.now_ns)
    held_wait_ns_ += ledger_.on_look({now_ns, last.clocks, true}).present_ns;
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
  if (is_final) {
    if (ledger_.unseen_ns() > 0 && thread_.files) has_missed_waits(thread_.files->waits());
    settle_unseen(last.now_ns, true);
  }
  if (held_runnable_ns_ < kLeastWorthWriting) return;
  const Path& nearest = last_cpu_path_.empty() ? present_.path : last_cpu_path_;
  write_runnable(last.now_ns,
                 nearest.empty() ? Path{thread_.process.paths.label(format::label::kTooShort)} : nearest);
}

void ThreadWaits::write(const Wait& wait, int64_t now_ns, int64_t value_ns) {
  if (value_ns <= 0) return;
  ProcessBatch& process = thread_.process;
  const auto add = [&](std::string_view metric) {
    if (!wait.sighting) return add_time(process, thread_.track, metric, now_ns, value_ns, wait.path);
    process.placer->add_time(*wait.sighting, thread_.track, metric, now_ns, value_ns);
  };
  add(format::metric::kWaitTime);
  if (wait.is_for_gil) add(format::metric::kGilWaitTime);
  if (wait.path.front().is_label(format::label::kForbidden))
    process.builder.add_loss(losses::forbidden_stack());
}

void ThreadWaits::write_runnable(int64_t now_ns, const Path& path) {
  constexpr std::string_view kMetric = format::metric::kRunnableTime;
  const int64_t value_ns = std::exchange(held_runnable_ns_, 0);
  Placer* placer = thread_.process.placer;
  if (placer == nullptr) return add_time(thread_.process, thread_.track, kMetric, now_ns, value_ns, path);
  const bool is_of_wait = &path == &present_.path && present_.sighting;
  const auto sighting = is_of_wait ? present_.sighting : placer->see_runnable(thread_.track, now_ns, path);
  placer->add_time(*sighting, thread_.track, kMetric, now_ns, value_ns);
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
