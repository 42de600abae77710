// Runs a number of short threads, so many at a time, and then one that works.
#include "hazard.h"

static pthread_barrier_t all_alive;
static _Atomic int64_t spent_us;

WORK(in_last_thread)

FRAME void* brief(void* unused) {
  pthread_barrier_wait(&all_alive);
  spent_us += cpu_us();
  return unused;
}

FRAME void* last(void* unused) {
  in_last_thread();
  return unused;
}

int main(int, char** argv) {
  const int total = atoi(argv[1]), at_once = atoi(argv[2]);
  pthread_t threads[at_once];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 65536);
  pthread_barrier_init(&all_alive, NULL, at_once);
  for (int done = 0; done < total; done += at_once) {
    for (int i = 0; i < at_once; ++i) CHECK(pthread_create(&threads[i], &small, brief, NULL) == 0);
    for (int i = 0; i < at_once; ++i) join(threads[i]);
  }
  join(start(last, NULL));
  dprintf(2, "measured brief %ld\n", (long)spent_us);
}
