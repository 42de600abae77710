// The objects of the test driver, its clock, and the thread that runs a queue's commands.
#pragma once

#include <level_zero/ze_ddi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define REQUIRE(condition) \
  if (!(condition)) fprintf(stderr, "misuse in %s: %s\n", __func__, #condition), abort()

// Objects are never freed, so that a use after their end is caught.
typedef struct _ze_context_handle_t {
  bool is_live;
  int children;
} Context;

typedef struct _ze_event_pool_handle_t {
  bool is_live;
  Context* context;
  ze_event_pool_desc_t desc;
  int children;
  bool* is_taken;
} Pool;

typedef struct _ze_event_handle_t {
  bool is_live, is_signalled;
  Pool* pool;
  uint32_t index;
  int signals_due;
  ze_kernel_timestamp_result_t stamps;
} Event;

typedef struct _ze_kernel_handle_t {
  int64_t** log;  // its argument: each run adds when it began, by CLOCK_MONOTONIC
} Kernel;

typedef struct Op {
  struct Op* next;
  Event *wait, *signal, *reset, *query;
  void* target;
  const void* source;
  size_t bytes;
  uint64_t cycles;
  int64_t** log;
} Op;

// A queue, or a list. An immediate list is both.
typedef struct Engine {
  bool is_live, is_immediate, is_closed;
  Context* context;
  uint32_t group;  // 0 computes, and 1 only copies
  Op *first, *last;
} Engine;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void unlock(int* unused) {
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}
#define LOCKED __attribute__((cleanup(unlock))) int locked = pthread_mutex_lock(&lock)

// The timer gains 1500 parts in a million, and wraps round 0.3 s after zeInit.
enum { kHertz = 20000000, kGlobalBits = 30, kKernelBits = 27 };
static int64_t epoch;

static int64_t read_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t now_ns(void) {
  return read_ns(CLOCK_MONOTONIC_RAW);
}

static uint64_t cycles_at(int64_t ns) {
  return (5ULL << kKernelBits) - kHertz * 3 / 10 + (uint64_t)((ns - epoch) * 1.0015 * kHertz / 1e9);
}

static void finish(const Op* op, uint64_t start) {
  const uint64_t mask = (1ULL << kKernelBits) - 1;
  if (op->query != NULL) {
    REQUIRE(op->query->is_live);
    memcpy(op->target, &op->query->stamps, sizeof op->query->stamps);
  }
  if (op->reset != NULL)
    op->reset->is_signalled = false, op->reset->stamps = (ze_kernel_timestamp_result_t){0};
  if (op->signal == NULL) return;
  REQUIRE(op->signal->is_live && (!op->signal->is_signalled || getenv("ALLOW_SECOND_SIGNAL")));
  op->signal->stamps.global = (ze_kernel_timestamp_data_t){start & mask, (start + op->cycles) & mask};
  op->signal->is_signalled = true;
  --op->signal->signals_due;
}

static void* run_engine(void* argument) {
  Engine* engine = argument;
  LOCKED;
  while (engine->is_live) {
    Op* op = engine->first;
    if (op == NULL || (op->wait != NULL && !op->wait->is_signalled)) {
      pthread_cond_wait(&changed, &lock);
      continue;
    }
    pthread_mutex_unlock(&lock);
    const int64_t start = now_ns();
    if (op->log != NULL) *(*op->log)++ = read_ns(CLOCK_MONOTONIC);
    if (op->source != NULL) memcpy(op->target, op->source, op->bytes);
    if (op->cycles > kHertz / 2000)
      nanosleep(&(struct timespec){0, op->cycles * (1000000000 / kHertz)}, NULL);
    while (cycles_at(now_ns()) <= cycles_at(start) + op->cycles) continue;
    pthread_mutex_lock(&lock);
    finish(op, cycles_at(start));
    engine->first = op->next;
    free(op);
    pthread_cond_broadcast(&changed);
  }
  return NULL;
}

static void add_op(Engine* engine, Op op) {
  op.next = NULL;
  Op* copy = memcpy(malloc(sizeof op), &op, sizeof op);
  engine->last = *(engine->first == NULL ? &engine->first : &engine->last->next) = copy;
}

static void submit(Engine* engine, Op op) {
  if (op.signal != NULL) ++op.signal->signals_due;
  add_op(engine, op);
}
