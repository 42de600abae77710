// traced_calls CALLS: prints what one call of a small function takes, in nanoseconds.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <x86intrin.h>

static volatile long sink;

__attribute__((noinline)) void small_function(long value) {
  sink += value;
}

static double ns_of(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double ns_for_two_clock_reads(void) {
  enum { kPairs = 1000000 };
  const double start = ns_of(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 0; i < 2 * kPairs; ++i) sink = (long)__rdtsc();
  return (ns_of(CLOCK_THREAD_CPUTIME_ID) - start) / kPairs;
}

int main(int count, char** arguments) {
  const long calls = count > 1 ? atol(arguments[1]) : 1;
  const double wall = ns_of(CLOCK_MONOTONIC);
  const double cpu = ns_of(CLOCK_THREAD_CPUTIME_ID);
  for (long i = 0; i < calls; ++i) small_function(i);
  printf("{\"wall\": %f, ", (ns_of(CLOCK_MONOTONIC) - wall) / (double)calls);
  printf("\"CPU\": %f, ", (ns_of(CLOCK_THREAD_CPUTIME_ID) - cpu) / (double)calls);
  printf("\"floor\": %f}\n", ns_for_two_clock_reads());
}
