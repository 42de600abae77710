// Jumps out of recursion, out of a signal handler, and out of a stretch with all signals blocked.
#include "hazard.h"

#include <setjmp.h>

static sigjmp_buf target;
static volatile int received;

WORK(after_jumps)

FRAME void descend(int depth) {
  if (depth == 0) siglongjmp(target, 1);
  count_to(2000);
  if (depth > 0) descend(depth - 1);
}

static void jump_out(int) {
  descend(5);
}
static void receive(int) {
  ++received;
}

FRAME void jump_often(void) {
  FOR_MS(kWork) {
    if (sigsetjmp(target, 0) == 0) descend(20);
    if (sigsetjmp(target, 1) == 0) raise(SIGUSR1);
  }
}

int main(void) {
  signal(SIGUSR1, jump_out);
  signal(SIGTRAP, receive);
  signal(SIGURG, receive);
  jump_often();
  if (sigsetjmp(target, 1) == 0) {
    mask_all(SIG_BLOCK);
    descend(0);
  }
  raise(SIGTRAP);
  raise(SIGURG);
  CHECK(received == 2 && !is_blocked(SIGTRAP) && !is_blocked(SIGURG));
  after_jumps();
}
