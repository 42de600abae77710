// Calls exec from one thread while another computes.
#include "hazard.h"

WORK(before_exec)

FRAME void* replace(void* command) {
  before_exec();
  CHECK(execv(*(char**)command, command) == 0);
  return NULL;
}

int main(int, char** argv) {
  start(replace, argv + 1);
  for (;;) count_to(1000);
}
