// Does one piece of work, under the name given by -DNAME, and then becomes the command that follows, if any.
#include "hazard.h"

#ifndef NAME
#define NAME work
#endif

WORK(NAME)

int main(int argc, char** argv) {
  NAME();
  puts("worked");
  fflush(stdout);
  if (argc > 1) CHECK(execvp(argv[1], argv + 1) == 0);
}
