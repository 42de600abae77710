#include "runtime/crash.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/perf_clock.hpp"
#include "format/fault_records.hpp"
#include "runtime/event_writing.hpp"
#include "runtime/signals.hpp"

namespace wavelens::runtime {
namespace {

using Role = ring::CrashRecord::Role;

// The last that went to a handler of the program's. No hook sees that handler return or jump.
struct HandledFault {
  const ucontext_t* context;
  uint64_t pc;
  uint64_t address;
  int signal;
  int code;
};

thread_local HandledFault handled{};
thread_local bool has_reported = false;

std::atomic<long> crashing_pid;
// A bit for each thread that has written its stack. Two that share one cost only the wait for the second.
std::atomic<uint64_t> answers[1024];

std::atomic<uint64_t>& answer_word(long tid) {
  return answers[tid / 64 % std::size(answers)];
}

bool has_answered(long tid) {
  return (answer_word(tid) >> tid % 64 & 1) != 0;
}

void sleep_for(int64_t ns) {
  const timespec pause = to_timespec(ns);
  raw_syscall(SYS_nanosleep, &pause, nullptr);
}

uint64_t pc_of(const ucontext_t& context) {
  return unwind::arch::register_in(context, unwind::arch::kPc);
}

uint64_t sp_of(const ucontext_t& context) {
  return unwind::arch::register_in(context, unwind::arch::kSp);
}

// Whether a thread with that stack pointer and mask is still inside the handler that was noted.
bool is_inside_handler(uint64_t sp, uint64_t mask) {
  constexpr uint64_t kDeepestHandler = 256 << 10;
  const auto frame = reinterpret_cast<uint64_t>(handled.context);
  uint8_t byte = 0;
  if (frame == 0 || frame - sp > kDeepestHandler || !OwnMemory({}, 0).read(frame, &byte, 1)) return false;
  const stack_t& alternate = handled.context->uc_stack;
  const bool is_on_alternate = sp - reinterpret_cast<uint64_t>(alternate.ss_sp) < alternate.ss_size;
  return pc_of(*handled.context) == handled.pc &&
         (is_on_alternate || (mask & signal_bit(handled.signal)) != 0);
}

// A large frame can take the stack pointer far past the guard page before anything is touched.
bool is_stack_overflow(const ring::CrashRecord& record, uint64_t sp) {
  constexpr uint64_t kNear = 4096;
  constexpr uint64_t kLargestFrame = 1 << 30;
  if (record.signal != SIGSEGV || record.code <= 0 || record.code == SI_KERNEL) return false;
  uint8_t byte = 0;
  const uint64_t reach = OwnMemory({}, 0).read(sp, &byte, 1) ? kNear : kLargestFrame;
  return record.address - (sp - kNear) < kNear + reach;
}

// False if the thread was interrupted as it wrote something else, or has no ring.
bool write_here(const ring::CrashRecord& record, const ucontext_t* context, bool may_borrow) {
  auto write = [&](Stream& stream) {
    if (context != nullptr) stream.choose_stack(unwind::Registers::of_context(*context));
    return stream.write_topic(ring::Topic::kCrash, std::as_bytes(std::span(&record, 1)), {},
                              context != nullptr, Patience::kWait);
  };
  if (Thread* thread = Thread::current()) {
    if (const Sampler::StreamUse use(thread->sampler); use) return write(thread->stream), true;
  }
  // Whoever has the spare may be this very thread.
  return may_borrow && !this_process.is_spare_in_use &&
         write_to_spare([](Stream& spare, void* it) { return (*static_cast<decltype(write)*>(it))(spare); },
                        &write);
}

ring::CrashRecord record_of(long tid, Role role) {
  return {process.ticks(), static_cast<uint32_t>(tid), role};
}

// Calls visit(tid) for each live thread that has not answered, and returns how many there are.
size_t for_each_silent_thread(auto visit) {
  size_t count = 0;
  for (const Thread* thread = Thread::newest(); thread != nullptr; thread = thread->older()) {
    const long tid = thread->tid;
    if (tid == 0 || has_answered(tid) || raw_syscall(SYS_tgkill, process.pid, tid, 0) != 0) continue;
    visit(tid);
    ++count;
  }
  return count;
}

// The signal looks like a tick, so that a thread in sigwait does not hand it to the program.
void summon_others() {
  constexpr int64_t kPatienceNs = 300 * kMillisecond;  // for the next answer
  siginfo_t tick{};
  tick.si_signo = process.signal;
  tick.si_code = SI_TIMER;
  tick.si_value.sival_ptr = reinterpret_cast<void*>(kPerfSignalData);
  const auto summon = [&](long tid) {
    raw_syscall(SYS_rt_tgsigqueueinfo, process.pid, tid, tick.si_signo, &tick);
  };
  size_t fewest = SIZE_MAX;
  int64_t deadline_ns = 0;
  while (const size_t silent = for_each_silent_thread(summon)) {
    const int64_t now_ns = raw_clock_ns(CLOCK_MONOTONIC);
    if (silent < fewest) deadline_ns = now_ns + kPatienceNs;
    if (now_ns > deadline_ns) return;
    fewest = std::min(fewest, silent);
    sleep_for(kMillisecond);
  }
}

// The recorder knows where it last saw them.
void name_silent_threads() {
  for_each_silent_thread([](long tid) { write_here(record_of(tid, Role::kSilent), nullptr, true); });
}

void note_answer(long tid) {
  answer_word(tid) |= uint64_t{1} << tid % 64;
}

// A debugger may swallow the signal, so this does not last for ever.
void wait_for_death() {
  sleep_for(30 * kSecond);
  crashing_pid = 0;
}

void charge_last_time() {
  if (Thread* thread = Thread::current())
    thread->sampler.charge_remainder(reinterpret_cast<const void*>(thread->start.routine));
}

void write_culprit(ring::CrashRecord record, const ucontext_t& context) {
  record.is_stack_overflow = is_stack_overflow(record, sp_of(context));
  write_here(record, &context, true);
  charge_last_time();
  note_answer(record.tid);
}

void take_handled_fault(ring::CrashRecord& record) {
  record.signal = handled.signal;
  record.code = handled.code;
  record.address = handled.address;
  record.sender_pid = 0;
}

bool may_report() {
  return may_write_events() && process.is_this_one();
}

[[gnu::destructor]] void at_exit() {
  report_exit_from_handler();
}

}  // namespace

bool is_lethal(const siginfo_t& info) {
  return info.si_code > 0 || raw_syscall(SYS_getpid) != 1;
}

bool is_crashing() {
  const long pid = crashing_pid.load(std::memory_order_relaxed);
  return pid != 0 && pid == raw_syscall(SYS_getpid);
}

void report_crash(const siginfo_t& info, const ucontext_t& context) {
  if (!may_report()) return;
  const SignalsBlocked blocked;
  has_reported = true;
  const bool is_first = crashing_pid.exchange(process.pid) != process.pid;
  ring::CrashRecord record = record_of(raw_syscall(SYS_gettid), Role::kCrashed);
  record.signal = info.si_signo;
  record.code = info.si_code;
  if (info.si_code > 0) record.address = reinterpret_cast<uint64_t>(info.si_addr);
  if (info.si_code <= 0 && info.si_pid != process.pid) record.sender_pid = info.si_pid;

  // A handler that raises the signal again does so either at once, or as it returns to the fault.
  const bool is_own_doing = info.si_code <= 0 && info.si_pid == process.pid;
  const bool is_nested = is_own_doing && is_inside_handler(sp_of(context), bits_of(context.uc_sigmask));
  if (is_nested || (is_own_doing && handled.code > 0 && handled.pc == pc_of(context)))
    take_handled_fault(record);
  note_answer(record.tid);
  if (is_first) summon_others();  // before a deep stack is unwound, so that they are where they were
  write_culprit(record, is_nested ? *handled.context : context);
  is_first ? name_silent_threads() : wait_for_death();
}

// The kernel hands over a sample's SIGTRAP before the signal of the crash, even if it is blocked.
void stand_by(const ucontext_t& context) {
  if (has_reported) return;
  const long tid = raw_syscall(SYS_gettid);
  const Role role = unwind::arch::is_leaving_system_call(context) ? Role::kBlocked : Role::kRunning;
  if (!write_here(record_of(tid, role), &context, false) && Thread::current() != nullptr) return;
  charge_last_time();
  note_answer(tid);
  wait_for_death();
}

void note_handled_fault(const siginfo_t& info, const ucontext_t& context) {
  handled = {&context, pc_of(context), info.si_code > 0 ? reinterpret_cast<uint64_t>(info.si_addr) : 0,
             info.si_signo, info.si_code};
}

// The other threads are left alone, since exit handlers may wait for them.
void report_exit_from_handler() {
  if (handled.context == nullptr || !may_report()) return;
  if (!is_inside_handler(reinterpret_cast<uint64_t>(__builtin_frame_address(0)),
                         change_real_mask(SIG_BLOCK, 0)))
    return;
  const SignalsBlocked blocked;
  ring::CrashRecord record = record_of(raw_syscall(SYS_gettid), Role::kCrashed);
  take_handled_fault(record);
  write_culprit(record, *std::exchange(handled.context, nullptr));
  name_silent_threads();
}

}  // namespace wavelens::runtime
