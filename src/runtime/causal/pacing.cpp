#include "runtime/causal/pacing.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/causal/board.hpp"
#include "runtime/process.hpp"
#include "runtime/signals.hpp"

namespace wavelens::runtime::causal {
namespace {

// A sleep overshoots by about this, so a shorter delay is put off or spun away.
constexpr int64_t kOversleepNs = 70 * kMicrosecond;
// Catching up costs a few system calls.
constexpr int64_t kLeastOwedNs = 10 * kMicrosecond;
// At 100% the delay grows as fast as it is served. The thread must get on even so, as the other may be
// spinning for it.
constexpr int kMostRounds = 24;
// Signals are blocked for up to kMostRounds of these.
constexpr int64_t kLongestSleepNs = 10 * kMillisecond;
// A thread takes about this long to start on an idle core.
constexpr int64_t kUsualStartNs = 150 * kMicrosecond;

struct Clocks {
  uint64_t ticks;
  int64_t cpu_ns;
  int64_t waits;
  int64_t disk_uses;
};

struct Pace {
  uint64_t served;  // in ticks
  bool has_begun;
  bool is_waiting;
  bool has_random_phase;
  ring::PlaceId last_place;
  int64_t own_cpu_ns;  // spent on being held up or on the runtime, and not yet taken off a sample
  Clocks seen;         // time off the CPU is accounted for up to then
};

thread_local Pace pace;

int64_t ticks_in(int64_t ns) {
  return ns / kMillisecond * process.settings.session.ticks_per_ms +
         ns % kMillisecond * process.settings.session.ticks_per_ms / kMillisecond;
}

int64_t ns_in(int64_t ticks) {
  const int64_t ticks_per_ms = process.settings.session.ticks_per_ms;
  return ticks / ticks_per_ms * kMillisecond + ticks % ticks_per_ms * kMillisecond / ticks_per_ms;
}

Clocks read_clocks() {
  rusage usage{};
  raw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
  const int64_t cpu_ns = raw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  return {process.ticks(), cpu_ns, usage.ru_nvcsw, usage.ru_inblock + usage.ru_majflt};
}

// With no creator to go by, a thread owes nothing for the time before it was first seen.
[[gnu::noinline]] void begin_thread() {
  pace.served = board->delay;
  pace.seen = read_clocks();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  pace.has_begun = true;
}

// Negative if the thread has overslept.
int64_t owed() {
  if (!pace.has_begun) begin_thread();
  return static_cast<int64_t>(board->delay.load(std::memory_order_relaxed) - pace.served);
}

// The thread now goes by its waker's clock, unless it was woken before it could have begun to wait.
void count_wait_as_served(int64_t ticks) {
  pace.served += std::min(std::max<int64_t>(ticks, 0), owed());
}

// No hook sees libgomp's futexes, stdio's reads or a wait for a child, but the kernel counts that the thread
// blocked. Unless that was for the disk, another thread is taken to have woken it.
void account_for_unseen_waits() {
  owed();
  const Clocks now = read_clocks();
  const Clocks then = std::exchange(pace.seen, now);
  if (now.cpu_ns < then.cpu_ns) return;  // a child of fork has new clocks
  const int64_t off_cpu = static_cast<int64_t>(now.ticks - then.ticks) - ticks_in(now.cpu_ns - then.cpu_ns);
  if (now.waits != then.waits) {
    if (now.disk_uses == then.disk_uses) count_wait_as_served(off_cpu);
  } else if (off_cpu > ticks_in(kLeastOwedNs)) {
    board->preempted_ns.fetch_add(ns_in(off_cpu), std::memory_order_relaxed);
  }
}

void sleep_for(int64_t ns) {
  const timespec length = to_timespec(std::clamp<int64_t>(ns, 1, kLongestSleepNs));
  raw_syscall(SYS_nanosleep, &length, nullptr);
}

// Signals are blocked, so no handler can nest in this or jump out of it. All the time since `start` counts.
void serve(uint64_t start, bool is_exact) {
  const uint64_t served_before = pace.served;
  const int64_t cpu_before_ns = pace.seen.cpu_ns;
  for (int round = 0; round < kMostRounds; ++round) {
    pace.served = served_before + (process.ticks() - start);
    const int64_t left = owed();
    if (left < (is_exact ? 1 : ticks_in(kOversleepNs))) break;
    if (!is_exact || left > ticks_in(3 * kOversleepNs)) {
      sleep_for(ns_in(left) - (is_exact ? 2 : 1) * kOversleepNs);
      continue;
    }
    for (const uint64_t end = process.ticks() + left; process.ticks() < end;) processor::relax();
  }
  pace.seen = read_clocks();
  pace.served = served_before + (pace.seen.ticks - start);
  pace.own_cpu_ns += pace.seen.cpu_ns - cpu_before_ns;
}

bool is_experimenting() {
  return board != nullptr && process.ticks() < board->lapse_ticks;
}

// What a thread has overslept is never passed on. Among many, one always has, and none would get any further.
void take_off_the_clock(int64_t ticks) {
  uint64_t delay = board->delay.load(std::memory_order_relaxed);
  const uint64_t wanted = std::min(pace.served, delay) + ticks;
  pace.served += ticks;
  while (delay < wanted && !board->delay.compare_exchange_weak(delay, wanted)) {
  }
}

// The runtime's own work is taken off the clock for at most a third of the time. A thread that does nothing
// but start others would otherwise stop the clock, and with it the rest of the program.
bool discount_own_work(int64_t ticks) {
  constexpr int64_t kTimePerDiscount = 3;
  constexpr int64_t kBurstNs = 10 * kMillisecond;
  const uint64_t now = process.ticks();
  uint64_t until = board->discounted_until.load(std::memory_order_relaxed);
  do {
    if (until > now + ticks_in(kBurstNs)) return false;
  } while (
      !board->discounted_until.compare_exchange_weak(until, std::max(until, now) + kTimePerDiscount * ticks));
  take_off_the_clock(ticks);
  return true;
}

void speed_up_if_chosen(ring::PlaceId place, int64_t cpu_ns) {
  board->sampled_ns.fetch_add(cpu_ns, std::memory_order_relaxed);
  board->place_ns[place].fetch_add(cpu_ns, std::memory_order_relaxed);
  const auto experiment = std::bit_cast<ring::Experiment>(board->experiment.load());
  if (experiment.place != place || experiment.speedup == 0 || !is_experimenting()) return;
  take_off_the_clock(ticks_in(cpu_ns * experiment.speedup / 100));
}

// Otherwise what threads do in their first period would never be sampled. A perf event's phase cannot be set,
// so the thread uses up a random part of that period, in no virtual time.
void randomise_phase() {
  const uint64_t start = process.ticks();
  const uint64_t length =
      mix_bits(start) % std::max<int64_t>(ticks_in(process.settings.session.period_ns), 1);
  if (!discount_own_work(static_cast<int64_t>(length))) return;
  while (process.ticks() - start < length) processor::relax();
  pace.has_random_phase = true;
}

// A long delay is served in parts, between which the program's signals get through.
[[gnu::noinline]] void catch_up_fully() {
  const uint64_t deadline = process.ticks() + kMostRounds * std::max<int64_t>(owed(), 0);
  do {
    const uint64_t start = process.ticks();
    const SignalsBlocked blocked;
    account_for_unseen_waits();
    serve(start, true);
  } while (owed() > ticks_in(kLongestSleepNs) && process.ticks() < deadline);
}

}  // namespace

// A sample that lands in a hook as its wait ends leaves that wait to the hook.
void pace_sample(ring::PlaceId place, int64_t cpu_ns) {
  const bool is_in_wait = std::exchange(pace.is_waiting, false);
  if (!is_in_wait) account_for_unseen_waits();
  const int64_t own_ns = std::clamp<int64_t>(pace.own_cpu_ns, 0, cpu_ns);
  pace.own_cpu_ns -= own_ns;
  pace.last_place = place;
  speed_up_if_chosen(place, cpu_ns - own_ns);
  if (!is_in_wait && owed() >= ticks_in(kOversleepNs)) serve(pace.seen.ticks, false);
}

int64_t begin_own_work() {
  return is_experimenting() ? raw_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
}

void end_own_work(int64_t start_cpu_ns) {
  if (start_cpu_ns == 0) return;
  const SignalsBlocked blocked;
  owed();
  const int64_t cpu_ns = raw_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
  if (discount_own_work(ticks_in(cpu_ns))) pace.own_cpu_ns += cpu_ns;
}

uint64_t served_delay() {
  if (board == nullptr) return 0;
  owed();
  return std::min(pace.served, board->delay.load(std::memory_order_relaxed));
}

// The time that it took to start would be no shorter in a faster program.
void pace_thread_start(uint64_t served, uint64_t asked_ticks, int64_t own_work, bool has_exact_periods) {
  if (board == nullptr) return;
  const SignalsBlocked blocked;
  begin_thread();
  pace.served = served;
  const int64_t lag_ns = ns_in(static_cast<int64_t>(pace.seen.ticks - asked_ticks)) - pace.seen.cpu_ns;
  if (lag_ns > kUsualStartNs)
    board->preempted_ns.fetch_add(lag_ns - kUsualStartNs, std::memory_order_relaxed);
  end_own_work(own_work);
  pace.own_cpu_ns = 0;  // its first sample stands for a whole period of the program's work
  if (has_exact_periods && is_experimenting()) randomise_phase();
  catch_up();
}

// Its time since the last sample is taken to be in the same place, unless its first sample made up for that.
void pace_thread_end() {
  if (board == nullptr || !pace.has_begun) return;
  const SignalsBlocked blocked;
  const int64_t cpu_before_ns = pace.seen.cpu_ns;
  account_for_unseen_waits();
  const int64_t rest_ns = pace.seen.cpu_ns - cpu_before_ns;
  if (pace.seen.cpu_ns < ring::Board::kFewPeriods * process.settings.session.period_ns)
    board->short_threads_ns.fetch_add(pace.seen.cpu_ns, std::memory_order_relaxed);
  if (pace.last_place != ring::kUnknownPlace && !pace.has_random_phase)
    speed_up_if_chosen(pace.last_place, std::clamp<int64_t>(rest_ns, 0, process.settings.session.period_ns));
  catch_up();
}

bool owes_delay() {
  if (board == nullptr) return false;
  const int64_t ticks = owed();
  return ticks > 0 && ticks >= ticks_in(kLeastOwedNs);
}

void catch_up() {
  if (owes_delay()) catch_up_fully();
}

uint64_t begin_wait() {
  if (board == nullptr) return 0;
  owed();
  pace.is_waiting = true;
  return process.ticks();
}

void end_wait(uint64_t start_ticks, bool was_woken) {
  constexpr int64_t kWaitsInAMillisecond = 250;  // at most, if they block
  if (board == nullptr || start_ticks == 0) return;
  const auto length = static_cast<int64_t>(process.ticks() - start_ticks);
  if (length > process.settings.session.ticks_per_ms / kWaitsInAMillisecond) {
    const int64_t waits_before = std::exchange(pace.seen, read_clocks()).waits;
    if (was_woken && (owed() > 0 || pace.seen.waits != waits_before)) count_wait_as_served(length);
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  pace.is_waiting = false;
}

uint64_t virtual_ticks() {
  return process.ticks() - std::min(pace.served, board->delay.load(std::memory_order_relaxed));
}

}  // namespace wavelens::runtime::causal
