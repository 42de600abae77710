// Every way in libc to set a signal's handler, or the stack that it runs on.

#include <cerrno>

#include "runtime/crash_actions.hpp"
#include "runtime/libc.hpp"
#include "runtime/process.hpp"
#include "runtime/signals.hpp"
#include "runtime/thread.hpp"

using namespace wavelens::runtime;

namespace {

bool is_virtual(int signal) {
  return is_signal_taken(signal) || (process.signal != 0 && is_crash_signal(signal));
}

sighandler_t exchange_handler(SetHandler for_others, int signal, sighandler_t handler, int flags) {
  if (!is_virtual(signal) || handler == SIG_ERR) return for_others(signal, handler);
  struct sigaction wanted {};
  struct sigaction previous {};
  wanted.sa_handler = handler;
  wanted.sa_flags = flags;
  if ((flags & SA_RESTART) != 0 && is_crash_signal(signal))
    put_signal(wanted.sa_mask, signal, true);  // as libc
  return exchange_action(signal, &wanted, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

}  // namespace

WAVELENS_HOOK int sigaction(int signal, const struct sigaction* wanted, struct sigaction* previous) noexcept {
  return exchange_action(signal, wanted, previous);
}

WAVELENS_HOOK sighandler_t signal(int signal, sighandler_t handler) noexcept {
  return exchange_handler(libc().signal, signal, handler, SA_RESTART);
}

WAVELENS_HOOK sighandler_t bsd_signal(int signal, sighandler_t handler) noexcept {
  return exchange_handler(libc().signal, signal, handler, SA_RESTART);
}

// What signal() means in strict ISO C.
WAVELENS_HOOK sighandler_t __sysv_signal(int signal, sighandler_t handler) noexcept {
  return exchange_handler(libc().sysv_signal, signal, handler, static_cast<int>(SA_RESETHAND | SA_NODEFER));
}

WAVELENS_HOOK sighandler_t sysv_signal(int signal, sighandler_t handler) noexcept {
  return exchange_handler(libc().sysv_signal, signal, handler, static_cast<int>(SA_RESETHAND | SA_NODEFER));
}

WAVELENS_HOOK int sigignore(int signal) noexcept {
  return exchange_handler(libc().signal, signal, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

WAVELENS_HOOK sighandler_t sigset(int signal, sighandler_t handler) noexcept {
  if (!is_virtual(signal)) return libc().sigset(signal, handler);
  struct sigaction previous {};
  exchange_action(signal, nullptr, &previous);
  if (handler != SIG_HOLD) exchange_handler(libc().sigset, signal, handler, 0);
  sigset_t only{};
  sigset_t old_mask{};
  put_signal(only, signal, true);
  exchange_mask(libc().sigprocmask, handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &old_mask);
  return has_signal(old_mask, signal) ? SIG_HOLD : previous.sa_handler;
}

WAVELENS_HOOK int sigaltstack(const stack_t* wanted, stack_t* previous) noexcept {
  Thread* thread = Thread::current();
  if (thread == nullptr || (wanted != nullptr && !process.is_this_one()))
    return libc().sigaltstack(wanted, previous);
  const long result = thread->signal_stack.exchange(wanted, previous);
  if (result != 0) errno = static_cast<int>(-result);
  return result == 0 ? 0 : -1;
}
