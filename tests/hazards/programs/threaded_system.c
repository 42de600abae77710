// Calls system with an empty environment while another thread lives.
#include "hazard.h"

static void* idle(void* unused) {
  pause();
  return unused;
}

int main(int, char** argv) {
  start(idle, NULL);
  clearenv();
  CHECK(system(argv[1]) == 0 && environ == NULL);
}
