#include "runtime/crash_actions.hpp"

#include <atomic>

#include "runtime/crash.hpp"
#include "runtime/libc.hpp"
#include "runtime/process.hpp"
#include "runtime/trace_faults.hpp"
#include "runtime/trace_host.hpp"

namespace wavelens::runtime {
namespace {

// What the program has asked for. The handler outlasts a return to the default, for a signal on its way.
struct ProgramChoice {
  std::atomic<SignalHandler> handler;
  std::atomic<int> flags;
  std::atomic<uint64_t> mask;
};

ProgramChoice choices[SIGSYS + 1];

// The signal is queued again rather than left to recur, so that it also serves one that was sent. It arrives
// as this returns, and so a core file has the registers and the details of the original.
void on_unhandled(int signal, siginfo_t* info, void* raw_context) {
  if (!is_lethal(*info)) return;
  auto* context = static_cast<ucontext_t*>(raw_context);
  report_crash(*info, *context);
  const KernelAction by_default{};
  raw_syscall(SYS_rt_sigaction, signal, &by_default, nullptr, sizeof by_default.mask);
  const long pid = raw_syscall(SYS_getpid);
  const long tid = raw_syscall(SYS_gettid);
  if (raw_syscall(SYS_rt_tgsigqueueinfo, pid, tid, signal, info) != 0)
    raw_syscall(SYS_tgkill, pid, tid, signal);
  // No other signal may come first, since its handler could save the program.
  const uint64_t all_others = ~signal_bit(signal);
  std::memcpy(&context->uc_sigmask, &all_others, sizeof all_others);
}

struct sigaction in_place_of_default() {
  struct sigaction action {};
  action.sa_sigaction = on_unhandled;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  std::memset(&action.sa_mask, 0xFF, sizeof action.sa_mask);
  return action;
}

// Apart, so that its locals are gone before the program's handler runs on what may be a small stack.
[[gnu::noinline]] void follow_reset(int signal) {
  const struct sigaction action = in_place_of_default();
  libc().plain_sigaction(signal, &action, nullptr);
}

// It ends in a jump, so the program's handler has the stack and the backtrace that it would have alone.
void on_handled(int signal, siginfo_t* info, void* context) {
  const ProgramChoice& choice = choices[signal];
  note_handled_fault(*info, *static_cast<ucontext_t*>(context));
  if ((choice.flags & SA_RESETHAND) != 0) follow_reset(signal);
  if (tracer != nullptr) return call_outside_trampoline(choice.handler, signal, info, context);
  choice.handler.load()(signal, info, context);
}

struct sigaction adopt(ProgramChoice& choice, const struct sigaction& wanted) {
  if (wanted.sa_handler == SIG_IGN) return wanted;
  // Code that our hooks miss may have read one of ours, and handed it to code that they see.
  if (wanted.sa_sigaction == on_handled || wanted.sa_sigaction == on_unhandled) return wanted;
  choice.flags = wanted.sa_flags;
  choice.mask = bits_of(wanted.sa_mask);
  if (wanted.sa_handler == SIG_DFL) return in_place_of_default();
  choice.handler = wanted.sa_sigaction;
  struct sigaction real = wanted;
  real.sa_sigaction = on_handled;
  real.sa_flags |= SA_SIGINFO;
  return real;
}

}  // namespace

void take_over_crash_signals() {
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction inherited {};
    if (!is_crash_signal(signal) || libc().plain_sigaction(signal, nullptr, &inherited) != 0) continue;
    const struct sigaction real = adopt(choices[signal], inherited);
    libc().plain_sigaction(signal, &real, nullptr);
  }
}

int exchange_crash_action(int signal, const struct sigaction* wanted, struct sigaction* previous) {
  if (!is_crash_signal(signal) || process.signal == 0) return libc().sigaction(signal, wanted, previous);
  ProgramChoice& choice = choices[signal];
  const SignalHandler old_handler = choice.handler;
  const int old_flags = choice.flags;
  const uint64_t old_mask = choice.mask;
  struct sigaction real {};
  // A child of vfork shares our variables with its parent.
  if (wanted != nullptr) real = process.is_this_one() ? adopt(choice, *wanted) : *wanted;
  if (libc().sigaction(signal, wanted != nullptr ? &real : nullptr, previous) != 0) return -1;
  if (previous == nullptr) return 0;
  if (previous->sa_sigaction == on_handled) {
    previous->sa_sigaction = old_handler;
    if ((old_flags & SA_SIGINFO) == 0) previous->sa_flags &= ~SA_SIGINFO;
  } else if (previous->sa_sigaction == on_unhandled) {
    *previous = {};
    previous->sa_flags = old_flags;
    std::memcpy(&previous->sa_mask, &old_mask, sizeof old_mask);
  }
  return 0;
}

bool stands_for_default(const KernelAction& action) {
  return action.handler == reinterpret_cast<uint64_t>(on_unhandled);
}

}  // namespace wavelens::runtime
