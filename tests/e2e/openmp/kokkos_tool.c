// Somebody else's Kokkos tool.
#include <stdio.h>

void kokkosp_init_library(void) {
  puts("the other tool runs");
}
