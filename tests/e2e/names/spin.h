// Every program here burns CPU time for as many milliseconds as its argument says, or 120.
#pragma once

#include <stdlib.h>
#include <time.h>

static inline clock_t deadline(int argc, char** argv) {
  return clock() + (argc > 1 ? atol(argv[1]) : 120) * (CLOCKS_PER_SEC / 1000);
}
