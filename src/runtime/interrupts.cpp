#include "runtime/interrupts.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/perf_clock.hpp"
#include "runtime/own_memory.hpp"
#include "runtime/process.hpp"
#include "runtime/signals.hpp"
#include "runtime/thread.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::runtime {
namespace {

bool route_signal(long fd, long tid) {
  const f_owner_ex owner{F_OWNER_TID, static_cast<pid_t>(tid)};
  return raw_syscall(SYS_fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
         raw_syscall(SYS_fcntl, fd, F_SETSIG, process.signal.load()) == 0 &&
         raw_syscall(SYS_fcntl, fd, F_SETFL, O_ASYNC) == 0;
}

bool raises_sigtrap() {
  return process.signal == SIGTRAP;
}

bool can_signal(long fd, long tid) {
  return fd >= 0 && (raises_sigtrap() || route_signal(fd, tid));
}

bool enable(long fd) {
  return raw_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

void* start_clock(long fd, long tid) {
  if (!can_signal(fd, tid)) return nullptr;
  void* page = raw_mmap(kPageBytes, PROT_READ, MAP_SHARED, fd);
  if (page == nullptr || enable(fd)) return page;
  raw_syscall(SYS_munmap, page, kPageBytes);
  return nullptr;
}

// A new thread's perf events are opened by its creator. Time that passes before then is made up for from the
// thread's clock, but other events, and a causal experiment's delays, would be missed.
void wait_for_creator() {
  constexpr timespec kPause = to_timespec(20 * kMicrosecond);
  const Thread* thread = Thread::current();
  while (thread != nullptr && thread->is_being_set_up.load(std::memory_order_acquire))
    raw_syscall(SYS_nanosleep, &kPause, nullptr);
}

// Its holder has signals blocked and waits for nothing, so a signal handler may wait for it.
class Change {
 public:
  explicit Change(std::atomic<bool>& is_changing) : is_changing_(is_changing) {
    constexpr timespec kPause = to_timespec(20 * kMicrosecond);
    while (is_changing_.exchange(true)) raw_syscall(SYS_nanosleep, &kPause, nullptr);
  }
  Change(const Change&) = delete;
  Change& operator=(const Change&) = delete;
  ~Change() { is_changing_ = false; }

 private:
  SignalsBlocked blocked_;
  std::atomic<bool>& is_changing_;
};

}  // namespace

Interrupt classify(const siginfo_t& info) {
  constexpr int kTrapPerf = 6;
  if (info.si_code == SI_TIMER) {
    const bool is_ours = reinterpret_cast<uint64_t>(info.si_value.sival_ptr) == kPerfSignalData;
    return is_ours ? Interrupt::kTick : Interrupt::kForeign;
  }
  if (info.si_signo != SIGTRAP) return info.si_code == POLL_IN ? Interrupt::kPeriod : Interrupt::kForeign;
  uint64_t data = 0;  // si_perf_data, which follows the address
  std::memcpy(&data, &info.si_addr + 1, sizeof data);
  if (info.si_code != kTrapPerf) return Interrupt::kForeign;
  if (data == kEventSignalData) return Interrupt::kEvent;
  return data == kPerfSignalData ? Interrupt::kPeriod : Interrupt::kForeign;
}

Interrupt Interrupts::refine(Interrupt interrupt, const siginfo_t& info) const {
  const bool may_be_other = interrupt == Interrupt::kPeriod && !raises_sigtrap() && event_count_ != 0;
  return may_be_other && info.si_fd != clock_fd_ ? Interrupt::kEvent : interrupt;
}

void Interrupts::start_perf_event(long tid) {
  const Change change(is_changing_);
  open_perf_events(tid);
}

void Interrupts::change_signal() {
  const Change change(is_changing_);
  for (SampledEvent& event : events()) event.silence();
  if (void* page = event_page_.exchange(nullptr)) {
    raw_syscall(SYS_munmap, page, kPageBytes);
    is_dozing_ = true;
  }
  if (timer_ == kNoTimer) return;
  raw_syscall(SYS_timer_delete, timer_);
  create_timer();
}

void Interrupts::open_perf_events(long tid) {
  if (process.settings.session.perf_mode == ring::PerfMode::kNone) return;
  const TransientFd clock(open_perf_clock(tid, process.settings.session.period_ns, raises_sigtrap()));
  clock_fd_ = clock.get();
  start_sampled_events(tid);  // while the clock has its number, so that none of them gets the same
  event_page_ = start_clock(clock.get(), tid);
  if (!has_perf_event()) process.channel.count(ring::Mishap::kPerfEventRefused);
}

void Interrupts::start_sampled_events(long tid) {
  const auto& specs = process.settings.session.events;
  for (size_t i = 0; i < std::size(specs) && specs[i].period != 0; ++i) {
    event_count_ = std::max(event_count_.load(), i + 1);
    const TransientFd event(open_sampled_event(tid, specs[i], raises_sigtrap() ? kEventSignalData : 0));
    if (!can_signal(event.get(), tid) || !events_[i].map(event.get()) || !enable(event.get()))
      events_[i].note_refusal();
  }
}

void Interrupts::close_perf_events() {
  for (SampledEvent& event : events()) event.unmap();
  if (void* page = event_page_.exchange(nullptr)) raw_syscall(SYS_munmap, page, kPageBytes);
}

void Interrupts::start_timer(long tid) {
  const ring::Session& session = process.settings.session;
  if (session.events[0].period != 0 || session.has_causal != 0) wait_for_creator();
  const Change change(is_changing_);
  timed_tid_ = tid;
  create_timer();
}

void Interrupts::create_timer() {
  sigevent event{};
  event.sigev_value.sival_ptr = reinterpret_cast<void*>(kPerfSignalData);
  event.sigev_signo = process.signal;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = static_cast<pid_t>(timed_tid_);
  if (raw_syscall(SYS_timer_create, cpu_clock_of(timed_tid_), &event, &timer_) != 0) {
    timer_ = kNoTimer;
    process.channel.count(ring::Mishap::kTimerRefused);
    return;
  }
  // Beside a perf event, the timer must see every one of the kernel's ticks to tell where each landed.
  const ring::Session& session = process.settings.session;
  const bool is_alone = session.perf_mode == ring::PerfMode::kNone;
  const timespec interval = to_timespec(is_alone ? session.period_ns : kMillisecond / 2);
  const itimerspec schedule{interval, interval};
  raw_syscall(SYS_timer_settime, timer_, 0, &schedule, nullptr);
}

void Interrupts::stop() {
  const Change change(is_changing_);
  if (timer_ != kNoTimer) raw_syscall(SYS_timer_delete, timer_);
  close_perf_events();
  timer_ = kNoTimer;
  is_dozing_ = false;
}

void Interrupts::doze() {
  if (!has_perf_event()) return;
  const Change change(is_changing_);
  close_perf_events();
  is_dozing_ = true;
}

void Interrupts::wake() {
  if (!is_dozing_) return;
  const Change change(is_changing_);
  is_dozing_ = false;
  close_perf_events();  // those that were only silenced
  open_perf_events(raw_syscall(SYS_gettid));
}

void Interrupts::forget() {
  is_changing_ = false;
  is_dozing_ = false;
  event_page_ = nullptr;
  for (SampledEvent& event : events()) event.forget();
  timer_ = kNoTimer;
}

}  // namespace wavelens::runtime
