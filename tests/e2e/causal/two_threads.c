// Usage: two_threads ROUNDS [PERCENT]. The hottest function is off the critical path. PERCENT really speeds
// up the one that matters most. It prints the nanoseconds that the rounds took.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

#ifdef POINTS
#include <wavelens/wavelens.h>
#else
#define wavelens_progress(name)
#endif

static pthread_barrier_t barrier;
static int rounds;

APART static void hottest(void) {
  WORK(7);  // hottest line
}

APART static void critical(double part) {
  WORK(6 * part);  // critical line
}

APART static void prepare(void) {
  WORK(2);
}

APART static void finish(void) {
  WORK(2);
}

static void* other_thread(void* nothing) {
  take_core(1);
  for (int round = 0; round < rounds; ++round) {
    hottest();
    pthread_barrier_wait(&barrier);
  }
  return nothing;
}

int main(int count, char** words) {
  rounds = atoi(words[1]);
  const double part = count > 2 ? 1 - atof(words[2]) / 100 : 1;
  take_core(0);
  pthread_t thread;
  pthread_barrier_init(&barrier, NULL, 2);
  const int64_t start = now_ns();
  pthread_create(&thread, NULL, other_thread, NULL);
  for (int round = 0; round < rounds; ++round) {
    prepare();
    critical(part);
    finish();
    pthread_barrier_wait(&barrier);
    wavelens_progress("round");
  }
  pthread_join(thread, NULL);
  printf("%lld\n", (long long)(now_ns() - start));
  return 0;
}
