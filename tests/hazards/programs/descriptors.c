// Closes every descriptor, puts its own file under the low numbers, and changes directory.
#include "hazard.h"

#include <sys/stat.h>

WORK(after_closing)
WORK(in_thread)
WORK(in_child)

FRAME void* thread_body(void* unused) {
  in_thread();
  return unused;
}

int main(void) {
  for (int fd = 3; fd < 1024; ++fd) CHECK(close(fd) == -1);  // none was left open to begin with
  for (int fd = 0; fd < 3; ++fd) close(fd);
  after_closing();
  CHECK(open(".", O_TMPFILE | O_RDWR, 0600) == 0 && write(0, "mine", 4) == 4 && chdir("/") == 0);
  for (int fd = 1; fd < 200; ++fd) CHECK(dup2(0, fd) == fd);

  join(start(thread_body, NULL));
  const pid_t child = fork();
  if (child == 0) in_child();
  struct stat status;
  for (int fd = 0; fd < 200; ++fd) CHECK(fstat(fd, &status) == 0 && status.st_size == 4);
  CHECK(dup(0) == 200);
  if (child != 0) await_success(child);
}
