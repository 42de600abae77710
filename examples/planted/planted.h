// What the examples share. Each has one problem, on the line marked "planted", and runs its fixed twin when
// it is given the argument "fixed".
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static inline int is_fixed(int argc, char** argv) {
  return argc > 1 && strcmp(argv[1], "fixed") == 0;
}

// Stands for useful work. A round takes about 2 ns, and needs the one before it. It is a macro so that its
// time belongs to the line that uses it.
#define STIR(value, rounds)                                            \
  do {                                                                 \
    for (long round = 0, last = (rounds); round < last; ++round)       \
      (value) = ((value) ^ ((value) >> 31)) * 0x9E3779B97F4A7C15u + 1; \
  } while (0)

static inline int finish(uint64_t result) {
  return printf("%llu\n", (unsigned long long)result) < 0;
}
