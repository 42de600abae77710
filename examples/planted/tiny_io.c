// Writes each result with a system call of its own. The twin collects them first. Record it with --io.
#include <unistd.h>

#include "planted.h"

enum { kResults = 300000 };

static uint64_t results[kResults];

static void compute(void) {
  uint64_t state = 1;
  for (int i = 0; i < kResults; ++i) {
    STIR(state, 150);
    results[i] = state;
  }
}

static int save_each(int file) {
  for (int i = 0; i < kResults; ++i) {
    if (write(file, &results[i], sizeof results[i]) < 0) return 1;  // planted
  }
  return 0;
}

static int save_all(int file) {
  return write(file, results, sizeof results) < 0;
}

int main(int argc, char** argv) {
  FILE* file = tmpfile();
  if (file == NULL) return 1;
  compute();
  if (is_fixed(argc, argv) ? save_all(fileno(file)) : save_each(fileno(file))) return 1;
  return finish(results[kResults - 1]);
}
