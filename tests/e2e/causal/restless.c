// While `target` is sped up, other threads and processes do what a delay could break. It prints what they
// saw, and exits with 7.
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wavelens/wavelens.h>

#include "work.h"

enum { kThreads = 40, kRounds = 10 };

static atomic_int is_done, faults;
static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static long total;

#define EXPECT(truth) ((truth) ? 0 : (++faults, printf("line %d: errno %d\n", __LINE__, errno)))

APART static void* target(void* nothing) {
  while (!is_done) {
    WORK(0.5);
    wavelens_progress("turn");
  }
  return nothing;
}

static struct timespec soon(void) {
  struct timespec limit;
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_nsec += 2000000;
  return (struct timespec){limit.tv_sec + limit.tv_nsec / 1000000000, limit.tv_nsec % 1000000000};
}

static void* wait_in_every_way(void* nothing) {
  sem_t empty;
  sem_init(&empty, 0, 0);
  for (int round = 0; round < kRounds; ++round) {
    const int64_t start = now_ns();
    EXPECT(usleep(2000) == 0 && poll(NULL, 0, 2) == 0 && now_ns() - start >= 4000000);
    struct timespec limit = soon();
    EXPECT(sem_timedwait(&empty, &limit) == -1 && errno == ETIMEDOUT);
    EXPECT(syscall(SYS_close, -1) == -1 && errno == EBADF && syscall(SYS_getpid) == getpid());
    errno = EDOM;
    EXPECT(pthread_mutex_lock(&mutex) == 0 && errno == EDOM);
    limit = soon();
    EXPECT(pthread_cond_timedwait(&never, &mutex, &limit) == ETIMEDOUT);
    ++total;
    EXPECT(pthread_mutex_unlock(&mutex) == 0);
  }
  return nothing;
}

static void* sleep_for_ever(void* nothing) {
  while (sleep(100) == 0) continue;
  return nothing;
}

static void start_child(char* self) {
  const pid_t child = fork();
  if (child == 0) {
    WORK(2);
    execle(self, self, "child", NULL, (char*[]){NULL});
    _exit(1);
  }
  int status = 0;
  EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 3);
}

int main(int count, char** words) {
  if (count > 1) return wavelens_progress("child"), usleep(1000) + 3;
  pthread_t busy, sleeper, threads[kThreads];
  pthread_create(&busy, NULL, target, NULL);
  usleep(150000);  // until the experiments have begun
  pthread_create(&sleeper, NULL, sleep_for_ever, NULL);
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, wait_in_every_way, NULL);
  for (int round = 0; round < kRounds; ++round) start_child(words[0]);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  void* result = NULL;
  EXPECT(pthread_cancel(sleeper) == 0 && pthread_join(sleeper, &result) == 0 && result == PTHREAD_CANCELED);
  is_done = 1;
  pthread_join(busy, NULL);
  printf("total %ld, faults %d\n", total, faults);
  return 7;
}
