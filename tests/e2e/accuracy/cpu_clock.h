#pragma once

#include <stdint.h>
#include <time.h>

#define KEPT __attribute__((noinline, used))

static inline int64_t cpu_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

// Takes the same time for each round, in the caller's own code.
static inline __attribute__((always_inline)) void spin(uint64_t rounds) {
  uint64_t value = 1;
  for (uint64_t i = 0; i < rounds; ++i) {
    value = value * 6364136223846793005U + 1;
    __asm__ volatile("" : "+r"(value));
  }
}
