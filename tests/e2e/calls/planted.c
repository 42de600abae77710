// Calls whose numbers are known, and whose times have known bounds.
#include <pthread.h>
#include <unistd.h>

#define OWN_FUNCTION __attribute__((noinline, used))

static volatile long sum;

OWN_FUNCTION void planted_nap(int milliseconds) {
  usleep(1000 * milliseconds);
  ++sum;
}

OWN_FUNCTION void planted_tiny(int i) {
  for (int j = 0; j <= i % 3; ++j) sum += j;
}

OWN_FUNCTION void planted_descend(int depth) {
  depth == 0 ? planted_nap(50) : planted_descend(depth - 1);
  ++sum;
}

OWN_FUNCTION void planted_unused(void) {
  for (int j = 0; j < 9; ++j) sum -= j;
}

OWN_FUNCTION void* planted_worker(void* unused) {
  for (int i = 0; i < 9; ++i) planted_nap(1);
  return unused;
}

int main(void) {
  pthread_t worker;
  pthread_create(&worker, NULL, planted_worker, NULL);
  for (int i = 0; i < 30000; ++i) planted_tiny(i);
  planted_descend(99);
  return pthread_join(worker, NULL);
}
