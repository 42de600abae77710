// Each of two threads gets half of the rows, but the later rows cost far more. The twin deals them by turns.
#include <pthread.h>

#include "planted.h"

enum { kThreads = 2, kRows = 1000 };

struct Share {
  long first, end, step;
  uint64_t sum;
};

static void* solve_rows(void* argument) {
  struct Share* share = argument;
  for (long row = share->first; row < share->end; row += share->step) {
    uint64_t value = row;
    STIR(value, row * row);  // planted
    share->sum += value;
  }
  return NULL;
}

int main(int argc, char** argv) {
  pthread_t threads[kThreads];
  struct Share shares[kThreads];
  for (long i = 0; i < kThreads; ++i) {
    const struct Share block = {i * kRows / kThreads, (i + 1) * kRows / kThreads, 1, 0};
    const struct Share turns = {i, kRows, kThreads, 0};
    shares[i] = is_fixed(argc, argv) ? turns : block;
    if (pthread_create(&threads[i], NULL, solve_rows, &shares[i]) != 0) return 1;
  }
  uint64_t sum = 0;
  for (int i = 0; i < kThreads; ++i) {
    pthread_join(threads[i], NULL);
    sum += shares[i].sum;
  }
  return finish(sum);
}
