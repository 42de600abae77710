// Threads that all draw from rand, which has a lock of its own.
#include <pthread.h>
#include <stdlib.h>

enum { kThreads = 4, kDraws = 4000000 };

static void* draw(void* sum) {
  for (int i = 0; i < kDraws; ++i) *(long*)sum += rand();
  return NULL;
}

int main(void) {
  pthread_t threads[kThreads];
  long sums[kThreads][16] = {0};
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, draw, sums[i]);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  return 0;
}
