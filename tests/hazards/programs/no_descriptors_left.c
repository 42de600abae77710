// Starts a thread and a child when it can open nothing more.
#include "hazard.h"

#include <sys/resource.h>

WORK(in_thread)
WORK(in_child)

FRAME void* thread_body(void* unused) {
  in_thread();
  return unused;
}

int main(void) {
  CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
  join(start(thread_body, NULL));
  const pid_t child = fork();
  if (child != 0) await_success(child);
  if (child == 0) in_child();
  stack_t stack;
  CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
}
