// Three busy threads on one processor, which never block. With an argument, 160 brief ones that sleep 1 ms.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "../accuracy/cpu_clock.h"

KEPT static void* crowded(void* unused) {
  while (cpu_ns() < 300000000) spin(50000);
  return unused;
}

KEPT static void* brief(void* unused) {
  while (cpu_ns() < 3000000) spin(50000);
  usleep(1000);
  return unused;
}

static void run_together(int count, void* (*routine)(void*)) {
  pthread_t threads[16];
  for (int i = 0; i < count; ++i) pthread_create(&threads[i], NULL, routine, NULL);
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
}

int main(int count, char** words) {
  (void)words;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  if (count == 1) run_together(3, crowded);
  for (int round = 0; count > 1 && round < 10; ++round) run_together(16, brief);
  return 0;
}
