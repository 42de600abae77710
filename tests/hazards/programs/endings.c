// Works on two threads, and ends in the way that it is told to.
#include "hazard.h"

WORK(in_main)
WORK(in_thread)

static pthread_barrier_t has_worked;

FRAME void* thread_body(void* unused) {
  in_thread();
  pthread_barrier_wait(&has_worked);
  pause();
  return unused;
}

int main(int, char** argv) {
  pthread_barrier_init(&has_worked, NULL, 2);
  start(thread_body, NULL);
  in_main();
  pthread_barrier_wait(&has_worked);
  if (is(argv[1], "_exit")) _exit(7);
  if (is(argv[1], "abort")) abort();
  if (is(argv[1], "segfault")) *(volatile int*)argv[2] = 1;
  if (is(argv[1], "trap")) __asm__ volatile("int3");
  kill(getpid(), is(argv[1], "SIGTERM") ? SIGTERM : SIGKILL);
  pause();
}
