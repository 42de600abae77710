// Two threads deadlock, one spins, and four sit in a call that any signal would make fail.
// It says when all are in place, and ends at the end of its input. With an argument it first makes marks for
// so many milliseconds, or with two passes a progress point. Rank 2 of a job waits somewhere else.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <wavelens/wavelens.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold_one;
static atomic_long sleepers[6];
static atomic_int sleeper_count, spins;

static void enlist(void) {
  sleepers[sleeper_count++] = syscall(SYS_gettid);
}

FRAME void* left(void* unused) {
  pthread_mutex_lock(&locks[0]);
  pthread_barrier_wait(&both_hold_one);
  enlist();
  pthread_mutex_lock(&locks[1]);  // left waits
  return unused;
}

FRAME void* right(void* unused) {
  pthread_mutex_lock(&locks[1]);
  pthread_barrier_wait(&both_hold_one);
  enlist();
  pthread_mutex_lock(&locks[0]);  // right waits
  return unused;
}

FRAME void* poller(void*) {
  struct epoll_event event;
  const int set = epoll_create1(0);
  enlist();
  epoll_wait(set, &event, 1, -1);
  _exit(9);
}

FRAME void* spinner(void* unused) {
  while (spins >= 0) spins |= 1;
  return unused;
}

static int is_asleep(long tid) {
  char text[200] = "";
  snprintf(text, sizeof text, "/proc/self/task/%ld/stat", tid);
  FILE* file = tid == 0 ? NULL : fopen(text, "r");
  if (file == NULL) return 0;
  const int is_it = fgets(text, sizeof text, file) != NULL && strstr(text, ") S") != NULL;
  fclose(file);
  return is_it;
}

static long cpu_ms(pthread_t thread) {
  clockid_t clock = 0;
  struct timespec time = {};
  pthread_getcpuclockid(thread, &clock);
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

FRAME void wait_for_input(void) {
  while (getchar() != EOF) continue;
}

FRAME void straggle(void) {
  wait_for_input();
}

static void step(void) {
  wavelens_mark("step");
  usleep(1000);
}

int main(int count, char** words) {
  pthread_barrier_init(&both_hold_one, NULL, 2);
  void* (*const routines[])(void*) = {left, right, poller, poller, poller, poller, spinner};
  pthread_t thread;
  for (int i = 0; i < 7; ++i) pthread_create(&thread, NULL, routines[i], NULL);
  for (int i = 0; i < 6; ++i) {
    while (!is_asleep(sleepers[i])) step();
  }
  while (cpu_ms(thread) < 50) step();  // so that it has been sampled
  for (int left_ms = count > 1 ? atoi(words[1]) : 0; left_ms > 0; --left_ms) {
    count > 2 ? wavelens_progress("step") : wavelens_mark("step");
    usleep(1000);
  }
  dprintf(1, "%d\n", getpid());
  const char* rank = getenv("PMI_RANK");
  rank != NULL&& strcmp(rank, "2") == 0 ? straggle() : wait_for_input();
  return 0;
}
