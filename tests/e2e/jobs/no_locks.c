// Preloaded, it makes every file system one that has neither locks nor hard links.
#include <errno.h>

int flock(int fd, int operation) {
  (void)fd, (void)operation;
  errno = ENOSYS;
  return -1;
}

int link(const char* from, const char* to) {
  (void)from, (void)to;
  errno = EPERM;
  return -1;
}
