// Sleeps, polls and reads between bursts of work, and takes any interruption for a failure.
#include "hazard.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

static int ends[2];
static volatile int is_done;

FRAME void* answer(void* unused) {
  for (char byte; read(ends[1], &byte, 1) == 1;) CHECK(write(ends[1], &byte, 1) == 1);
  CHECK(is_done);
  return unused;
}

FRAME void wait_in_every_way(int epoll, int zeros) {
  static char block[1 << 20];
  const struct timespec brief = {0, 20000};
  struct epoll_event event;
  sigset_t none;
  sigemptyset(&none);
  CHECK(nanosleep(&brief, NULL) == 0 && ppoll(NULL, 0, &brief, NULL) == 0);
  CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 20}) == 0);
  CHECK(sigtimedwait(&none, NULL, &brief) == -1 && errno == EAGAIN);
  CHECK(read(zeros, block, sizeof block) == sizeof block);  // long in the kernel, and cut short by a signal
  CHECK(write(ends[0], block, 1) == 1 && epoll_wait(epoll, &event, 1, -1) == 1);
  CHECK(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) == 1 && read(ends[0], block, 1) == 1);
}

FRAME void work_and_wait(int epoll, int zeros) {
  FOR_MS(2 * kWork) {
    count_to(200000);
    wait_in_every_way(epoll, zeros);
  }
}

int main(void) {
  const int epoll = epoll_create1(0);
  const struct timeval patience = {100, 0};  // a read with a timeout is never restarted
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  CHECK(setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
  CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN, {0}}) == 0);
  const pthread_t thread = start(answer, NULL);
  work_and_wait(epoll, open("/dev/zero", O_RDONLY));
  is_done = 1;
  close(ends[0]);
  join(thread);
}
