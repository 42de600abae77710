// Runs two children at once, each as process 1 of new PID, mount and network namespaces.
#include "hazard.h"

#include <sched.h>

WORK(in_first)
WORK(in_second)

FRAME int contained(void* work) {
  CHECK(getpid() == 1);
  ((void (*)(void))work)();
  return 0;
}

int main(void) {
  static char stack[1 << 18] __attribute__((aligned(16)));
  const int flags = CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | SIGCHLD;
  const pid_t first = clone(contained, stack + sizeof stack, flags, in_first);
  const pid_t second = clone(contained, stack + sizeof stack, flags, in_second);
  await_success(first);
  await_success(second);
}
