// Looks every 50 ms whether a helper has finished a job that takes far less. The twin joins it.
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "planted.h"

enum { kJobs = 12 };

static atomic_int is_done;
static uint64_t state = 1;

static void* do_job(void* unused) {
  uint64_t value = state;
  STIR(value, 2500000);
  state = value;
  is_done = 1;
  return unused;
}

static void poll_until_done(void) {
  while (!is_done) usleep(50000);  // planted
}

int main(int argc, char** argv) {
  for (int job = 0; job < kJobs; ++job) {
    pthread_t helper;
    is_done = 0;
    if (pthread_create(&helper, NULL, do_job, NULL) != 0) return 1;
    if (!is_fixed(argc, argv)) poll_until_done();
    pthread_join(helper, NULL);
  }
  return finish(state);
}
