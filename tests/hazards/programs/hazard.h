// What the hazard programs share. Work is measured on the thread's CPU clock, so a busy machine changes
// nothing.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Keeps a function a frame of its own, under its own name.
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define INLINE static inline __attribute__((always_inline))

// The milliseconds in one piece of work: WORK_MS in harness.py.
enum { kWork = 40 };

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static inline void fail(const char* condition, int line) {
  dprintf(2, "line %d: %s is false (errno %d)\n", line, condition, errno);
  _exit(99);
}

INLINE int64_t cpu_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

INLINE void count_to(int limit) {
  for (int i = 0; i < limit; ++i) __asm__ volatile("");
}

typedef struct {
  int64_t start_us, length_us, rounds, next_look;
} Pace;

// Looks at the clock only when about a quarter of what remained has gone. Each look lets the scheduler switch
// threads, and on a busy machine one that looks often runs only between ticks, where no timer sees it. A
// longer stride overshoots: on a shared host, the same loop can suddenly take four times as long.
INLINE int goes_on(Pace* pace) {
  if (pace->rounds++ < pace->next_look) return 1;
  const int64_t spent_us = cpu_us() - pace->start_us + 1;
  const int64_t stride = (pace->length_us - spent_us) * (pace->rounds - 1) / spent_us / 4;
  pace->next_look = pace->rounds + (stride < 8 * pace->rounds ? stride : 8 * pace->rounds);
  return spent_us < pace->length_us;
}

// Repeats a statement for that much CPU time.
#define FOR_MS(ms) for (Pace pace = {cpu_us(), (ms) * (int64_t)1000, 0, 1}; goes_on(&pace);)

INLINE void spin(int ms) {
  FOR_MS(ms) count_to(400000);
}

// Defines a function that does one piece of work.
#define WORK(name)        \
  FRAME void name(void) { \
    spin(kWork);          \
  }

// NOLINTBEGIN(modernize-use-nullptr): this is C, which one program includes from C++
static inline int is(const char* word, const char* expected) {
  return word != NULL && strcmp(word, expected) == 0;
}

static inline pthread_t start(void* (*routine)(void*), void* argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
  return thread;
}

static inline void* join(pthread_t thread) {
  void* result = NULL;
  CHECK(pthread_join(thread, &result) == 0);
  return result;
}

static inline void await_success(pid_t child) {
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}

static inline void mask_all(int how) {
  sigset_t all;
  sigfillset(&all);
  CHECK(pthread_sigmask(how, &all, NULL) == 0);
}

static inline int is_blocked(int signal) {
  sigset_t mask;
  CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
  return sigismember(&mask, signal);
}
// NOLINTEND(modernize-use-nullptr)
