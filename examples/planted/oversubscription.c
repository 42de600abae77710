// Four threads for each processor meet at a barrier that spins. The twin starts one for each.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "planted.h"

enum { kSteps = 40, kProcessors = 2, kMostThreads = 4 * kProcessors, kRounds = 500000 };

static int thread_count;
static atomic_int arrivals;
static _Atomic uint64_t total;

static void spin_barrier(int step) {
  ++arrivals;
  while (arrivals < (step + 1) * thread_count) continue;  // planted
}

static void* simulate(void* unused) {
  for (int step = 0; step < kSteps; ++step) {
    for (int part = 0; part < kMostThreads / thread_count; ++part) {
      uint64_t value = step;
      STIR(value, kRounds);
      total += value;
    }
    spin_barrier(step);
  }
  return unused;
}

// So that it behaves alike on a machine of any size.
static int keep_few_processors(void) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&allowed) > kProcessors; --cpu) CPU_CLR(cpu, &allowed);
  return sched_setaffinity(0, sizeof allowed, &allowed);
}

int main(int argc, char** argv) {
  if (keep_few_processors() != 0) return 1;
  thread_count = is_fixed(argc, argv) ? kProcessors : kMostThreads;
  pthread_t threads[kMostThreads];
  for (int i = 0; i < thread_count; ++i) {
    if (pthread_create(&threads[i], NULL, simulate, NULL) != 0) return 1;
  }
  for (int i = 0; i < thread_count; ++i) pthread_join(threads[i], NULL);
  return finish(total);
}
