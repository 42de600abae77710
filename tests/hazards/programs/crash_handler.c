// A library that takes SIGTRAP for a crash from the moment that it is loaded, as LLVM does.
#include "hazard.h"

static void crash(int signal) {
  _exit(100 + signal);
}

__attribute__((constructor)) static void install(void) {
  const struct sigaction action = {.sa_handler = crash};
  CHECK(sigaction(SIGTRAP, &action, NULL) == 0);
}

WORK(in_library)
