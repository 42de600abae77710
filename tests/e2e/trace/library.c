#include "traced.h"

TRACED void NAME(void) {
  AFTERWARDS();
}

__attribute__((constructor)) static void at_load(void) {
  NAME();
  AFTERWARDS();
}

void work(int count) {
  for (int i = 0; i < count; ++i) NAME();
}
