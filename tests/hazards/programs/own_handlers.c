// Handles every signal that a profiler might want, and counts what arrives.
#include "hazard.h"

#include <setjmp.h>
#include <sys/time.h>

static volatile int counts[NSIG];
static sigjmp_buf recovery;

WORK(with_handlers)
WORK(in_fault_handler)

static void count(int signal) {
  ++counts[signal];
}

FRAME void on_fault(int) {
  in_fault_handler();
  siglongjmp(recovery, 1);
}

FRAME void fault(volatile int* nowhere) {
  *nowhere = 1;
}

int main(void) {
  const int signals[] = {SIGPROF, SIGTRAP, SIGURG, SIGIO, SIGALRM, SIGVTALRM, SIGRTMIN, SIGRTMAX};
  for (int i = 0; i < 8; ++i) CHECK(signal(signals[i], count) == SIG_DFL);
  with_handlers();
  for (int i = 0; i < 8; ++i) CHECK(counts[signals[i]] == 0 && raise(signals[i]) == 0);
  for (int i = 0; i < 8; ++i) CHECK(counts[signals[i]] == 1 && signal(signals[i], count) == count);
  __asm__ volatile("int3");
  CHECK(counts[SIGTRAP] == 2);

  CHECK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 1000}}, NULL) == 0);
  while (counts[SIGPROF] < 2) count_to(1000);

  struct sigaction action = {.sa_handler = on_fault};
  sigfillset(&action.sa_mask);
  CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
  if (sigsetjmp(recovery, 1) == 0) fault(NULL);
}
