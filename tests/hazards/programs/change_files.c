// Deletes itself and a library that it has loaded, or moves other files over them, and then works.
#include "hazard.h"

#include <dlfcn.h>

WORK(in_original)

FRAME void use_library(void (*enter)(int)) {
  FOR_MS(kWork) enter(4);
}

int main(int argc, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW);
  CHECK(library != NULL);
  if (argc > 2) {
    CHECK(rename(argv[2], argv[0]) == 0 && rename(argv[3], argv[1]) == 0);
  } else {
    CHECK(unlink(argv[0]) == 0 && unlink(argv[1]) == 0);
  }
  use_library(dlsym(library, "enter"));
  in_original();
  usleep(100000);  // files that are gone can be had only from a process that still lives
}
