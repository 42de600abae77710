// Every way in libc to change the signal mask, for good or for the length of a wait, and to wait for a
// signal.

#include <cerrno>

#include "runtime/interrupts.hpp"
#include "runtime/libc.hpp"
#include "runtime/process.hpp"
#include "runtime/signals.hpp"

using namespace wavelens::runtime;

namespace {

int change_by_bits(int how, int bits) {
  sigset_t wanted{};
  sigset_t previous{};
  std::memcpy(&wanted, &bits, sizeof bits);
  if (exchange_mask(libc().sigprocmask, how, &wanted, &previous) != 0) return -1;
  return static_cast<int>(bits_of(previous));
}

int change_one(int how, int signal) {
  sigset_t only{};
  return sigaddset(&only, signal) != 0 ? -1 : exchange_mask(libc().sigprocmask, how, &only, nullptr);
}

// The kernel may be given such a mask as it is, since a waiting thread has no need of samples.
template <class Wait>
int wait_under_mask(const sigset_t* mask, Wait wait) {
  if (mask == nullptr || !program_blocks_signal() || has_signal(*mask, process.signal) ||
      !is_mask_virtual()) {
    return wait();
  }
  set_program_blocks_signal(false);
  const int result = wait();
  set_program_blocks_signal(true);
  change_real_mask(SIG_UNBLOCK,
                   signal_bit(process.signal));  // in case a pending one had it blocked in earnest
  return result;
}

bool waits_for_ours(const sigset_t* set) {
  return set != nullptr && process.signal != 0 && has_signal(*set, process.signal) && is_mask_virtual();
}

// One of ours can only have been pending when the wait began, so starting again loses no time.
int wait_for_foreign(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  if (!waits_for_ours(set)) return libc().sigtimedwait(set, info, timeout);
  siginfo_t received{};
  int signal = 0;
  do {
    signal = libc().sigtimedwait(set, &received, timeout);
  } while (signal == process.signal && classify(received) != Interrupt::kForeign);
  if (signal == process.signal) change_real_mask(SIG_UNBLOCK, signal_bit(signal));
  if (signal > 0 && info != nullptr) *info = received;
  return signal;
}

}  // namespace

WAVELENS_HOOK int sigprocmask(int how, const sigset_t* wanted, sigset_t* previous) noexcept {
  return exchange_mask(libc().sigprocmask, how, wanted, previous);
}

WAVELENS_HOOK int pthread_sigmask(int how, const sigset_t* wanted, sigset_t* previous) noexcept {
  return exchange_mask(libc().pthread_sigmask, how, wanted, previous);
}

WAVELENS_HOOK int sigblock(int bits) noexcept {
  return change_by_bits(SIG_BLOCK, bits);
}

WAVELENS_HOOK int sigsetmask(int bits) noexcept {
  return change_by_bits(SIG_SETMASK, bits);
}

WAVELENS_HOOK int sighold(int signal) noexcept {
  return change_one(SIG_BLOCK, signal);
}

WAVELENS_HOOK int sigrelse(int signal) noexcept {
  return change_one(SIG_UNBLOCK, signal);
}

WAVELENS_HOOK int sigsuspend(const sigset_t* mask) {
  return wait_under_mask(mask, [&] { return libc().sigsuspend(mask); });
}

WAVELENS_HOOK int ppoll(pollfd* fds, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  return wait_under_mask(mask, [&] { return libc().ppoll(fds, count, timeout, mask); });
}

WAVELENS_HOOK int pselect(int count, fd_set* readable, fd_set* writable, fd_set* failed,
                          const timespec* timeout, const sigset_t* mask) {
  return wait_under_mask(mask,
                         [&] { return libc().pselect(count, readable, writable, failed, timeout, mask); });
}

WAVELENS_HOOK int epoll_pwait(int fd, epoll_event* events, int count, int timeout, const sigset_t* mask) {
  return wait_under_mask(mask, [&] { return libc().epoll_pwait(fd, events, count, timeout, mask); });
}

WAVELENS_HOOK int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  return wait_for_foreign(set, info, timeout);
}

WAVELENS_HOOK int sigwaitinfo(const sigset_t* set, siginfo_t* info) {
  return wait_for_foreign(set, info, nullptr);
}

WAVELENS_HOOK int sigwait(const sigset_t* set, int* signal) {
  if (!waits_for_ours(set)) return libc().sigwait(set, signal);
  int received = 0;
  do {
    received = wait_for_foreign(set, nullptr, nullptr);
  } while (received < 0 && errno == EINTR);
  if (received < 0) return errno;
  *signal = received;
  return 0;
}
