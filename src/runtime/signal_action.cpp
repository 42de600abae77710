#include <atomic>

#include "runtime/crash.hpp"
#include "runtime/crash_actions.hpp"
#include "runtime/libc.hpp"
#include "runtime/process.hpp"
#include "runtime/signals.hpp"
#include "runtime/thread.hpp"

namespace wavelens::runtime {
namespace {

// What the program has asked for our signal. A handler may read it while another thread sets it, so each new
// value goes in a fresh place.
class ProgramAction {
 public:
  struct sigaction get() const {
    return versions_[current_.load(std::memory_order_acquire)];
  }
  void set(const struct sigaction& action) {
    const size_t index = next_.fetch_add(1) % std::size(versions_);
    versions_[index] = action;
    current_.store(index, std::memory_order_release);
  }

 private:
  struct sigaction versions_[8];
  std::atomic<size_t> current_;
  std::atomic<size_t> next_;
};

ProgramAction program_action;
struct sigaction former_action;  // the program's for SIGTRAP, as sampling left that signal
std::atomic<bool> has_left_sigtrap;
std::atomic<uint64_t> handlers_that_block_ours;  // as the program sees it, by signal
std::atomic<bool> must_keep_off_onstack_handlers;

// Queues the signal again, to the thread or the process as it was sent, and with its sender if the kernel
// lets us.
void raise_again(const siginfo_t& info) {
  const long pid = raw_syscall(SYS_getpid);
  if (info.si_code == SI_TKILL || (info.si_signo == SIGTRAP && info.si_code > 0)) {
    raw_syscall(SYS_rt_tgsigqueueinfo, pid, raw_syscall(SYS_gettid), info.si_signo, &info);
  } else if (raw_syscall(SYS_rt_sigqueueinfo, pid, info.si_signo, &info) != 0) {
    raw_syscall(SYS_kill, pid, info.si_signo);
  }
}

// The kernel drops a second instance of a pending signal, so none of ours may be pending or arrive meanwhile.
void make_pending(const siginfo_t& info, const ucontext_t& context) {
  Thread* thread = process.is_this_one() ? Thread::current() : nullptr;
  if (thread != nullptr && process.wants_events()) thread->sampler.charge_before_restart(context);
  if (thread != nullptr) thread->pause();
  discard_pending_interrupts();
  raise_again(info);
  if (thread != nullptr) thread->resume();
}

void set_real_disposition(sighandler_t disposition) {
  struct sigaction action {};
  action.sa_handler = disposition;
  libc().plain_sigaction(process.signal, &action, nullptr);
}

void call_program_handler(const struct sigaction& action, siginfo_t* info, ucontext_t* context) {
  if ((action.sa_flags & SA_RESETHAND) != 0) program_action.set({});
  const uint64_t own_bit = (action.sa_flags & SA_NODEFER) != 0 ? 0 : signal_bit(info->si_signo);
  change_real_mask(SIG_SETMASK, bits_of(context->uc_sigmask) | bits_of(action.sa_mask) | own_bit);
  action.sa_sigaction(info->si_signo, info, context);
  set_program_blocks_signal(false);  // as it was, or the signal would not have been delivered
}

void deliver_to_program(siginfo_t* info, ucontext_t* context) {
  const struct sigaction action = program_action.get();
  const bool is_blocked = is_mask_virtual() && program_blocks_signal_under(bits_of(context->uc_sigmask));
  // The kernel lets a program neither block nor ignore a trap of its own making.
  const bool is_trap = info->si_signo == SIGTRAP && info->si_code > 0;
  const bool is_fatal = info->si_signo == SIGTRAP && action.sa_handler == SIG_DFL;
  if (is_blocked && !is_trap) {
    // Blocking it in earnest makes it pending in the ordinary way. That holds until the mask next changes.
    put_signal(context->uc_sigmask, info->si_signo, true);
    make_pending(*info, *context);
  } else if (is_fatal || (is_trap && (is_blocked || action.sa_handler == SIG_IGN))) {
    if (is_lethal(*info)) report_crash(*info, *context);
    make_pending(*info, *context);
    set_real_disposition(SIG_DFL);
  } else if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
    call_program_handler(action, info, context);
  }
}

void on_signal(int signal, siginfo_t* info, void* raw_context) {
  auto* context = static_cast<ucontext_t*>(raw_context);
  if (is_crashing()) return stand_by(*context);
  const Interrupt interrupt = classify(*info);
  if (signal == SIGTRAP && has_left_sigtrap) {
    if (interrupt != Interrupt::kForeign) return;
    libc().plain_sigaction(SIGTRAP, &former_action, nullptr);
    return raise_again(*info);
  }
  if (interrupt == Interrupt::kForeign) return deliver_to_program(info, context);
  Thread* thread = Thread::current();
  if (thread == nullptr) return;
  if (process.wants_events()) {
    thread->sampler.on_interrupt(thread->interrupts.refine(interrupt, *info), *context);
  } else {
    thread->interrupts.stop();
  }
}

bool must_block_ours(const struct sigaction& action) {
  return must_keep_off_onstack_handlers && (action.sa_flags & SA_ONSTACK) != 0;
}

// Another signal's handler is sampled like any code, whatever it asks to have blocked.
int exchange_other_action(int signal, const struct sigaction* wanted, struct sigaction* previous) {
  struct sigaction real {};
  const bool will_block = wanted != nullptr && has_signal(wanted->sa_mask, process.signal);
  if (wanted != nullptr) {
    real = *wanted;
    put_signal(real.sa_mask, process.signal, must_block_ours(real));
  }
  if (exchange_crash_action(signal, wanted != nullptr ? &real : nullptr, previous) != 0) return -1;
  const uint64_t bit = signal_bit(signal);
  if (previous != nullptr && previous->sa_sigaction == on_signal) {
    *previous = former_action;
  } else if (previous != nullptr) {
    put_signal(previous->sa_mask, process.signal, (handlers_that_block_ours & bit) != 0);
  }
  if (wanted != nullptr && will_block) handlers_that_block_ours |= bit;
  if (wanted != nullptr && !will_block) handlers_that_block_ours &= ~bit;
  return 0;
}

// Gives a handler's mask back the SIGTRAP that the program put there, and takes SIGURG out in its place.
void change_mask_of_handler(int signal) {
  KernelAction action{};
  raw_syscall(SYS_rt_sigaction, signal, nullptr, &action, sizeof action.mask);
  if (stands_for_default(action)) return;
  const uint64_t old_mask = action.mask;
  const uint64_t bit = signal_bit(signal);
  const bool blocks_sigtrap = (handlers_that_block_ours.fetch_and(~bit) & bit) != 0;
  if ((old_mask & signal_bit(SIGURG)) != 0) handlers_that_block_ours |= bit;
  action.mask &= ~(signal_bit(SIGTRAP) | signal_bit(SIGURG));
  if (blocks_sigtrap) action.mask |= signal_bit(SIGTRAP);
  if (must_keep_off_onstack_handlers && (action.flags & SA_ONSTACK) != 0) action.mask |= signal_bit(SIGURG);
  if (action.mask != old_mask) raw_syscall(SYS_rt_sigaction, signal, &action, nullptr, sizeof action.mask);
}

}  // namespace

void install_handler() {
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  // All are blocked, libc's own too: a handler that jumped or cancelled out of ours would leave it half done.
  std::memset(&action.sa_mask, 0xFF, sizeof action.sa_mask);
  libc().plain_sigaction(process.signal, &action, nullptr);
}

void discard_pending_interrupts() {
  const uint64_t ours = signal_bit(process.signal);
  const timespec no_wait{};
  siginfo_t foreign[2];  // one sent to the thread, and one to the process
  size_t count = 0;
  while (count < std::size(foreign) &&
         raw_syscall(SYS_rt_sigtimedwait, &ours, &foreign[count], &no_wait, sizeof ours) > 0) {
    if (classify(foreign[count]) == Interrupt::kForeign) ++count;
  }
  for (size_t i = 0; i < count; ++i) raise_again(foreign[i]);
}

void take_over_signal(int signal) {
  struct sigaction inherited {};
  libc().plain_sigaction(signal, nullptr, &inherited);
  program_action.set(inherited);
  process.signal = signal;
  install_handler();
  adopt_real_mask(false);
  take_over_crash_signals();
}

void handle_sigurg_instead() {
  struct sigaction for_sigurg {};
  exchange_action(SIGURG, nullptr, &for_sigurg);
  former_action = program_action.get();
  has_left_sigtrap = true;
  if (former_action.sa_handler == SIG_IGN) set_real_disposition(SIG_IGN);  // so that exec passes it on
  program_action.set(for_sigurg);
  process.signal = SIGURG;
  install_handler();
  constexpr int kFirstOfLibc = 32;  // its own two, whose handlers the program never sees
  for (int signal = 1; signal < NSIG; ++signal) {
    if (!is_signal_taken(signal) && signal != kFirstOfLibc && signal != kFirstOfLibc + 1)
      change_mask_of_handler(signal);
  }
}

bool is_signal_taken(int signal) {
  return signal != 0 && (signal == process.signal || (signal == SIGTRAP && has_left_sigtrap));
}

int exchange_action(int signal, const struct sigaction* wanted, struct sigaction* previous) {
  const bool is_virtual = process.signal != 0 && (wanted == nullptr || process.is_this_one());
  if (signal != process.signal || signal == 0) {
    return is_virtual ? exchange_other_action(signal, wanted, previous)
                      : exchange_crash_action(signal, wanted, previous);
  }
  const struct sigaction old = program_action.get();
  if (wanted != nullptr && is_virtual) program_action.set(*wanted);
  if (wanted != nullptr && !is_virtual && libc().sigaction(signal, wanted, nullptr) != 0) return -1;
  if (previous != nullptr) *previous = old;
  return 0;
}

void keep_off_onstack_handlers() {
  if (must_keep_off_onstack_handlers.exchange(true)) return;
  for (int signal = 1; signal < NSIG; ++signal) {
    KernelAction action{};
    raw_syscall(SYS_rt_sigaction, signal, nullptr, &action, sizeof action.mask);
    if (signal == process.signal || (action.flags & SA_ONSTACK) == 0) continue;
    action.mask |= signal_bit(process.signal);
    raw_syscall(SYS_rt_sigaction, signal, &action, nullptr, sizeof action.mask);
  }
}

bool pass_on_ignoring() {
  struct sigaction real {};
  libc().plain_sigaction(process.signal, nullptr, &real);
  if (real.sa_sigaction != on_signal || program_action.get().sa_handler != SIG_IGN) return false;
  set_real_disposition(SIG_IGN);
  return true;
}

}  // namespace wavelens::runtime
