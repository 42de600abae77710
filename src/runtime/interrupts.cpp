#include "runtime/interrupts.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/perf_clock.hpp"
#include "runtime/own_memory.hpp"
#include "runtime/process.hpp"
#include "runtime/transient_fd.hpp"

namespace wavelens::runtime {
namespace {

bool route_signal(long fd, long tid) {
  const f_owner_ex owner{F_OWNER_TID, static_cast<pid_t>(tid)};
  return raw_syscall(SYS_fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
         raw_syscall(SYS_fcntl, fd, F_SETSIG, process.signal) == 0 &&
         raw_syscall(SYS_fcntl, fd, F_SETFL, O_ASYNC) == 0;
}

void* open_event(long tid) {
  const bool raises_sigtrap = process.signal == SIGTRAP;
  const TransientFd event(open_perf_clock(tid, process.settings.session.period_ns, raises_sigtrap));
  if (event.get() < 0 || (!raises_sigtrap && !route_signal(event.get(), tid))) return nullptr;
  void* page = raw_mmap(kPageBytes, PROT_READ, MAP_SHARED, event.get());
  if (page == nullptr || raw_syscall(SYS_ioctl, event.get(), PERF_EVENT_IOC_ENABLE, 0) == 0) return page;
  raw_syscall(SYS_munmap, page, kPageBytes);
  return nullptr;
}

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
  return info.si_code == kTrapPerf && data == kPerfSignalData ? Interrupt::kPeriod : Interrupt::kForeign;
}

void Interrupts::start_perf_event(long tid) {
  if (process.settings.session.perf_mode == ring::PerfMode::kNone) return;
  event_page_ = open_event(tid);
  if (!has_perf_event()) process.channel.count(ring::Mishap::kPerfEventRefused);
}

void Interrupts::start_timer(long tid) {
  sigevent event{};
  event.sigev_value.sival_ptr = reinterpret_cast<void*>(kPerfSignalData);
  event.sigev_signo = process.signal;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = static_cast<pid_t>(tid);
  if (raw_syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer_) != 0) {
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

// The timer goes first, because its handler may open the event again.
void Interrupts::stop() {
  if (timer_ != kNoTimer) raw_syscall(SYS_timer_delete, timer_);
  if (void* page = event_page_.exchange(nullptr)) raw_syscall(SYS_munmap, page, kPageBytes);
  timer_ = kNoTimer;
  is_dozing_ = false;
}

void Interrupts::doze() {
  void* page = event_page_.exchange(nullptr);
  if (page == nullptr) return;
  raw_syscall(SYS_munmap, page, kPageBytes);
  is_dozing_ = true;
}

void Interrupts::wake() {
  if (!is_dozing_) return;
  is_dozing_ = false;
  start_perf_event(raw_syscall(SYS_gettid));
}

void Interrupts::forget() {
  is_dozing_ = false;
  event_page_ = nullptr;
  timer_ = kNoTimer;
}

}  // namespace wavelens::runtime
