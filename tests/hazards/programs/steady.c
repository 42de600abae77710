// Works until its input ends. Each 10 ms of CPU time it prints its pid, the time and its CPU clock.
#include "hazard.h"

#include <poll.h>

FRAME void steady_work(void) {
  spin(10);  // the hot line
}

int main(void) {
  while (poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) == 0) {
    steady_work();
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    dprintf(1, "%d %ld.%09ld %ld\n", getpid(), (long)now.tv_sec, now.tv_nsec, (long)cpu_us());
  }
}
