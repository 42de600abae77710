// What the programs with planted answers share.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
#define FRAME extern "C" __attribute__((noinline, noclone))
#else
#define FRAME __attribute__((noinline, noclone))
#endif

#define CHECK(condition)                                              \
  do {                                                                \
    if (!(condition)) {                                               \
      fprintf(stderr, "line %d: not so: %s\n", __LINE__, #condition); \
      _exit(1);                                                       \
    }                                                                 \
  } while (0)

// Keeps the compiler from removing an allocation.
static inline void* used(void* block) {
  __asm__ volatile("" : "+r"(block) : : "memory");
  return block;
}

static inline int64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static inline int64_t now_ns(void) {
  return read_clock(CLOCK_MONOTONIC);
}

static inline void sleep_ms(int ms) {
  usleep(ms * 1000);
}

static inline void burn_ms(int ms) {
  const int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000LL;
  while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (int i = 0; i < 100000; ++i) __asm__ volatile("");
  }
}

#ifndef __cplusplus
static inline pthread_t start(void* (*routine)(void*), void* argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
  return thread;
}

static inline void join(pthread_t thread) {
  CHECK(pthread_join(thread, NULL) == 0);
}

#endif

static inline void await_success(pid_t child) {
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

// Runs the function, if the command's first word names it.
#define CASE(function) \
  if (argc > 1 && strcmp(argv[1], #function) == 0) function()
