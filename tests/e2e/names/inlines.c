#include "spin.h"

volatile unsigned long sink;

static inline __attribute__((always_inline)) void innermost(unsigned long i) {
  sink = sink * 31 + i;
}

static inline __attribute__((always_inline)) void middle(unsigned long i) {
  innermost(i);
  innermost(i + 1);
}

// Its unused parameter makes GCC clone it.
static __attribute__((noinline)) void outer(unsigned long count, int unused) {
  for (unsigned long i = 0; i < count; ++i) middle(i);
}

int main(int argc, char** argv) {
  for (const clock_t end = deadline(argc, argv); clock() < end;) outer(200000, argc);
  return 0;
}
