#include "planted.h"

FRAME void NAME(void) {
  free(used(malloc(SIZE)));
}

void enter(void) {
  NAME();
}
