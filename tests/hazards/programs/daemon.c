// Becomes a daemon. Given a file's name, the daemon does not work until that file exists.
#include "hazard.h"

WORK(in_daemon)

int main(int argc, char** argv) {
  CHECK(daemon(0, 0) == 0);
  if (fork() != 0) return 0;
  alarm(60);
  while (argc > 1 && access(argv[1], F_OK) != 0) usleep(10000);
  in_daemon();
}
