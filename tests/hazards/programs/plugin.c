// A library whose builds differ only in -DNAME and -DSTEPS, so each fits exactly where another was.
#include "hazard.h"

#ifndef STEPS
#define STEPS 100000
#endif

static FRAME void NAME(void) {
  count_to(STEPS);
}

void enter(int rounds) {
  while (rounds-- > 0) NAME();
}
