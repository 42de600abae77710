// Three busy threads on one processor, which never block.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>

#include "../accuracy/cpu_clock.h"

KEPT static void* crowded(void* unused) {
  while (cpu_ns() < 300000000) spin(50000);
  return unused;
}

int main(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) pthread_create(&threads[i], NULL, crowded, NULL);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
  return 0;
}
