// Work of a fixed amount, which the processor cannot overlap and which touches no memory.
#pragma once

#include <sched.h>
#include <stdint.h>
#include <time.h>

// About half a millisecond for each unit. It is a macro so that the time is the caller's own.
#define WORK(units)                                                                          \
  for (uint64_t step = 0, x = 1, steps = (uint64_t)((units)*350000); step < steps; ++step) { \
    x = x * 6364136223846793005U + 1;                                                        \
    __asm__ volatile("" : "+r"(x));                                                          \
  }

#define APART __attribute__((noipa))

static inline int64_t now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

// Gives the calling thread the first or the second of the cores. On a busy machine the kernel would leave two
// threads on one. The first call must come before there is another thread.
static inline void take_core(int which) {
  static cpu_set_t allowed;
  if (CPU_COUNT(&allowed) == 0) sched_getaffinity(0, sizeof allowed, &allowed);
  cpu_set_t one;
  CPU_ZERO(&one);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed) && which-- == 0) CPU_SET(core, &one);
  }
  sched_setaffinity(0, sizeof one, &one);
}
