// Has an alternate signal stack with that many bytes to spare, and recovers on it from overflowing its own.
#include "hazard.h"

#include <setjmp.h>
#include <sys/auxv.h>

static stack_t own;
static sigjmp_buf recovery;

WORK(with_alternate_stack)
WORK(after_overflow)

static void on_overflow(int) {
  stack_t seen;
  CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_sp == own.ss_sp && seen.ss_flags == SS_ONSTACK);
  spin(5);
  siglongjmp(recovery, 1);
}

FRAME void overflow(volatile char* above) {
  volatile char frame[512] = {*above};
  if (frame[0] == 0) overflow(frame);
}

int main(int, char** argv) {
  CHECK(sigaltstack(NULL, &own) == 0 && own.ss_flags == SS_DISABLE);
  const size_t size = (getauxval(AT_MINSIGSTKSZ) ?: 4096) + atoi(argv[1]);
  char* memory = mmap(NULL, 4096 + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  own = (stack_t){memory + 4096, 0, size};
  CHECK(mprotect(memory, 4096, PROT_NONE) == 0 && sigaltstack(&own, NULL) == 0);
  CHECK(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_overflow, .sa_flags = SA_ONSTACK}, NULL) ==
        0);
  with_alternate_stack();
  if (sigsetjmp(recovery, 1) == 0) overflow(&(char){0});
  after_overflow();
}
