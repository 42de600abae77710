// A library whose function and block size the build chooses.
#include "planted.h"

#ifndef SIZE
#define SIZE 1
#endif

FRAME void NAME(void) {
  free(used(malloc(SIZE)));
}

void enter(void) {
  NAME();
}
