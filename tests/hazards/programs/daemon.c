// Becomes a daemon. Given a FIFO's name, the daemon does not work until that is opened for writing.
// It does not poll: ticks miss such short bursts, and their time in the kernel would move to the work.
#include "hazard.h"

WORK(in_daemon)

int main(int argc, char** argv) {
  CHECK(daemon(0, 0) == 0);
  if (fork() != 0) return 0;
  alarm(60);
  if (argc > 1) CHECK(open(argv[1], O_RDONLY) >= 0);
  in_daemon();
}
