// Each function ends by jumping to the runtime, which so finds main's return address.
#include "traced.h"

TRACED void t_first(void) {
#pragma omp parallel
  for (int i = 0; i < 100000; ++i) AFTERWARDS();
}

TRACED void t_second(void) {
#pragma omp parallel
  for (int i = 0; i < 200000; ++i) AFTERWARDS();
}

int main(void) {
  t_first();
  t_second();
  AFTERWARDS();
}
