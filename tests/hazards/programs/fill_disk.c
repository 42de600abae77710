// Works, fills the disk of the given file, works on, and perhaps frees the space. It idles between steps.
#include "hazard.h"

WORK(before_full)
WORK(while_full)
WORK(at_the_end)

static void outlast_a_write(void) {
  usleep(1100000);
}

// A child needs a stream of its own, for which the disk has no room.
FRAME void work_in_child(void) {
  const pid_t child = fork();
  if (child == 0) {
    while_full();
    _exit(0);
  }
  await_success(child);
}

int main(int, char** argv) {
  static char block[4096];
  before_full();
  outlast_a_write();
  const int file = open(argv[1], O_WRONLY | O_CREAT, 0600);
  while (write(file, block, sizeof block) > 0) continue;
  CHECK(errno == ENOSPC);
  work_in_child();
  outlast_a_write();
  if (is(argv[2], "free")) CHECK(ftruncate(file, 0) == 0);
  at_the_end();
}
