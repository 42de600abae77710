// Takes a scratch buffer from the heap for every item. The twin uses one for all.
#include <stdlib.h>

#include "planted.h"

enum { kItems = 20000000, kScratchBytes = 2048 };

static uint64_t digest(volatile uint64_t* scratch, uint64_t state) {
  scratch[0] = state;
  return state + 1;
}

static uint64_t with_new_buffers(uint64_t state) {
  for (int i = 0; i < kItems; ++i) {
    uint64_t* scratch = malloc(kScratchBytes);  // planted
    state = digest(scratch, state);
    free(scratch);  // planted
  }
  return state;
}

static uint64_t with_one_buffer(uint64_t state) {
  uint64_t* scratch = malloc(kScratchBytes);
  for (int i = 0; i < kItems; ++i) state = digest(scratch, state);
  free(scratch);
  return state;
}

int main(int argc, char** argv) {
  uint64_t state = is_fixed(argc, argv) ? with_one_buffer(1) : with_new_buffers(1);
  STIR(state, 50000000);
  return finish(state);
}
