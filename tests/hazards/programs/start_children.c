// Starts its arguments by vfork, posix_spawn, system and popen, fails an exec, and becomes the last.
#include "hazard.h"

#include <spawn.h>

WORK(after_failed_exec)

int main(int, char** argv) {
#ifdef CLEAR_ENVIRONMENT
  clearenv();
#endif
  pid_t child = vfork();
  if (child == 0) {
    execl(argv[1], argv[1], NULL);
    _exit(1);
  }
  await_success(child);
  CHECK(posix_spawn(&child, argv[2], NULL, NULL, (char*[]){argv[2], NULL}, environ) == 0);
  await_success(child);
  CHECK(system(argv[3]) == 0);

  char line[16];
  FILE* output = popen(argv[4], "r");
  CHECK(fgets(line, sizeof line, output) != NULL && is(line, "worked\n") && pclose(output) == 0);
#ifdef CLEAR_ENVIRONMENT
  CHECK(environ == NULL);
#endif

  CHECK(execl("/nonexistent", "", NULL) == -1 && errno == ENOENT);
  after_failed_exec();
  CHECK(execl(argv[5], argv[5], NULL) == 0);
}
