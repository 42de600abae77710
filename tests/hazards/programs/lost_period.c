// At 10 Hz, loses its third period to a short stay in the kernel, and goes on working until just before the
// fourth.
#include "hazard.h"

FRAME void work(int ms) {
  spin(ms);
}

FRAME void visit_kernel(int ms) {
  static char block[1 << 20];
  const int zero = open("/dev/zero", O_RDONLY);
  const int64_t end_us = cpu_us() + 1000 * (int64_t)ms;
  while (cpu_us() < end_us) CHECK(read(zero, block, sizeof block) > 0);
}

int main(void) {
  work(290);
  visit_kernel(12);
  work(80);
  _exit(0);
}
