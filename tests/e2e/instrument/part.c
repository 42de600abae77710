// A library whose functions begin with PART.
#include <stdio.h>

#define JOIN(a, b) a##b
#define NAMED(part, rest) JOIN(part, rest)

static volatile long sum;

__attribute__((noinline)) void NAMED(PART, _step)(int i) {
  for (int j = 0; j <= i % 7; ++j) sum += j;
}

long NAMED(PART, _run)(int count) {
  for (int i = 0; i < count; ++i) NAMED(PART, _step)(i);
  return sum;
}

__attribute__((constructor)) static void NAMED(PART, _construct)(void) {
  puts("library");
  fflush(stdout);
}
