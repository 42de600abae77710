// Blocks all signals, through libc or behind its back, works, and becomes the command that follows.
#include "hazard.h"

WORK(before_exec)

int main(int, char** argv) {
  const uint64_t all = ~(uint64_t)0;
  if (is(argv[1], "raw")) {
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all) == 0);
    spin(3 * kWork);
  } else {
    mask_all(SIG_BLOCK);
  }
  before_exec();
  CHECK(execv(argv[2], argv + 2) == 0);
}
