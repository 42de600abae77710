// Expects to start with all signals blocked and none pending, and unblocks them.
#include "hazard.h"

WORK(before_unblocking)

int main(void) {
  sigset_t pending;
  CHECK(is_blocked(SIGTRAP) && is_blocked(SIGURG) && is_blocked(SIGPROF));
  before_unblocking();
  CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
  mask_all(SIG_UNBLOCK);
}
