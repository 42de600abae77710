// Blocks all signals, and takes them by sigwait and signalfd. It must find only its own.
#include "hazard.h"

#include <sys/signalfd.h>

static sigset_t all;

WORK(while_blocked)
WORK(in_waiter)
WORK(after_waiting)

static void expect_none(void) {
  struct signalfd_siginfo info;
  sigset_t pending;
  CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
  CHECK(sigtimedwait(&all, NULL, &(struct timespec){0, 0}) == -1 && errno == EAGAIN);
  CHECK(read(signalfd(-1, &all, SFD_NONBLOCK), &info, sizeof info) == -1 && errno == EAGAIN);
}

FRAME void* waiter(void* unused) {
  CHECK(is_blocked(SIGTRAP) && is_blocked(SIGURG));
  in_waiter();
  int signal = 0;
  CHECK(sigwait(&all, &signal) == 0 && signal == SIGUSR1);
  return unused;
}

int main(void) {
  sigfillset(&all);
  mask_all(SIG_BLOCK);
  const pthread_t thread = start(waiter, NULL);
  while_blocked();
  expect_none();
  kill(getpid(), SIGUSR1);
  join(thread);
  // Often enough that a sample falls within one of them.
  for (int i = 0; i < 300; ++i) {
    const int signal = i % 2 == 0 ? SIGTRAP : SIGURG;
    CHECK(raise(signal) == 0 && sigtimedwait(&all, NULL, &(struct timespec){0, 0}) == signal);
  }
  CHECK(kill(getpid(), SIGURG) == 0 && sigwaitinfo(&all, NULL) == SIGURG);
  after_waiting();
  expect_none();
}
