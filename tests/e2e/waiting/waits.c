// Threads that wait in known places, and print how long each of those took. With an argument, it starts only
// when it has read a line, and ends only at the end of its input.
#include <alloca.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../accuracy/cpu_clock.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int64_t wall_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

// Time in the scheduler's queue is no part of a wait.
static int64_t off_queue_ns(void) {
  long cpu = 0;
  long queued = 0;
  FILE* file = fopen("/proc/thread-self/schedstat", "r");
  if (file == NULL || fscanf(file, "%ld %ld", &cpu, &queued) != 2) abort();
  fclose(file);
  return wall_ns() - queued;
}

static void measure(const char* name, void (*function)(void)) {
  const int64_t before = off_queue_ns() - cpu_ns();
  function();
  printf("%s %ld\n", name, (long)(off_queue_ns() - cpu_ns() - before));
}

static void check(int result) {
  if (result >= 0) return;
  perror("a wait failed");
  exit(1);
}

KEPT static void compute(int64_t milliseconds) {
  for (const int64_t end = cpu_ns() + milliseconds * 1000000; cpu_ns() < end;) spin(50000);
}

KEPT static void long_sleep(void) {
  check(usleep(500000));
}

KEPT static void short_sleep(void) {
  check(usleep(200000));
}

KEPT static void many_sleeps(void) {
  for (int i = 0; i < 400; ++i) {
    check(usleep(1000));
    compute(1);
  }
}

KEPT static void in_epoll(void) {
  struct epoll_event event;
  check(epoll_wait(epoll_create1(0), &event, 1, 300));
}

KEPT static void leave_return_addresses(int depth) {
  void (*volatile again)(int) = leave_return_addresses;
  if (depth > 0) again(depth - 1);
  __asm__ volatile("");
}

// Its locals are never written, so they hold what earlier calls left there.
KEPT static void stale_frame(void) {
  char unused[3000];
  __asm__ volatile("" : : "r"(unused) : "memory");
  check(poll(NULL, 0, 150));
}

KEPT static void growing_frame(int bytes) {
  char* unused = alloca(bytes);
  memset(unused, 0, bytes);
  __asm__ volatile("" : : "r"(unused) : "memory");
  check(poll(NULL, 0, 150));
}

KEPT static void with_array(int count, int milliseconds) {
  double unused[count];
  __asm__ volatile("" : : "r"(unused) : "memory");
  check(usleep(milliseconds * 1000));
}

// Leaves a whole chain of direct calls where a larger array will be.
KEPT static void returned_early(int depth) {
  volatile char locals[200];
  locals[0] = 0;
  if (depth > 0) returned_early(depth - 1);
  if (depth == 0) with_array(1, 0);
  (void)locals[0];
}

KEPT static void over_stale_calls(void) {
  with_array(400, 150);
}

KEPT static void odd_frames(void) {
  returned_early(3);
  over_stale_calls();
  leave_return_addresses(100);
  stale_frame();
  growing_frame(100000);
}

KEPT static void on_mutex(void) {
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
}

KEPT static void* worker(void* unused) {
  const int64_t start = wall_ns();
  measure("on_mutex", on_mutex);
  compute(150);
  measure("in_epoll", in_epoll);
  measure("odd_frames", odd_frames);
  printf("thread-%ld %ld\n", syscall(SYS_gettid), (long)(wall_ns() - start));
  return unused;
}

int main(int count, char** words) {
  (void)words;
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (count > 1) getchar();
  const int64_t start = wall_ns();
  pthread_t thread;
  pthread_mutex_lock(&mutex);
  pthread_create(&thread, NULL, worker, NULL);
  measure("long_sleep", long_sleep);
  pthread_mutex_unlock(&mutex);
  measure("short_sleep", short_sleep);
  compute(100);
  measure("many_sleeps", many_sleeps);
  pthread_join(thread, NULL);
  if (count == 1) printf("thread-%d %ld\n", getpid(), (long)(wall_ns() - start));
  while (count > 1 && getchar() != EOF) continue;
  return 0;
}
