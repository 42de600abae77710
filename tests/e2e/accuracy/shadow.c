// Calls functions with awkward frames in a random order, and keeps its own stack of their names. Each chain
// runs on a thread of its own and ends in `leaf`, which prints the thread's id and that stack.

#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cpu_clock.h"

static const char* shadow[256];
static int depth;
static int wanted_depth;
static void (*choose(void))(void);

// Popping after the call also keeps it from being a tail call.
#define SHADOWED(call) (shadow[depth++] = __func__, (call), --depth)
#define KEEP(memory) __asm__ volatile("" : : "r"(memory) : "memory")

KEPT void leaf(void) {
  printf("%ld ", syscall(SYS_gettid));
  for (int i = 0; i < depth; ++i) printf("%s;", shadow[i]);
  printf("%s\n", __func__);
  for (const int64_t start = cpu_ns(); cpu_ns() - start < 15000000;) spin(1000000);
}

KEPT void plain(void) {
  SHADOWED(choose()());
}

KEPT void large_frame(void) {
  char bytes[70000];
  KEEP(bytes);
  SHADOWED(choose()());
}

KEPT void variable_frame(void) {
  KEEP(alloca(16 + rand() % 5000));
  SHADOWED(choose()());
}

// The compiler must realign the stack and still find its arguments, which takes a DWARF expression.
KEPT void realigned_frame(void) {
  _Alignas(128) char bytes[128];
  KEEP(bytes);
  KEEP(alloca(16 + rand() % 64));
  SHADOWED(choose()());
}

KEPT void many_arguments(int count, ...) {
  (void)count;
  SHADOWED(choose()());
}

KEPT void pushes_arguments(void) {
  SHADOWED(many_arguments(9, 1, 2, 3, 4, 5, 6, 7, 8, rand()));
}

static inline __attribute__((always_inline)) void inlined(void) {
  SHADOWED(choose()());
}

KEPT void has_inlined(void) {
  SHADOWED(inlined());
}

KEPT int called_back(const void* left, const void* right) {
  SHADOWED(choose()());
  return left != right;
}

KEPT void calls_libc(void) {
  int pair[2] = {0, 0};
  SHADOWED(qsort(pair, 2, sizeof *pair, called_back));
}

KEPT void handler(int signal) {
  (void)signal;
  SHADOWED(choose()());
}

KEPT void raises(void) {
  SHADOWED(raise(SIGUSR1));
}

static void (*choose(void))(void) {
  void (*const choices[])(void) = {
      plain, large_frame, variable_frame, realigned_frame, pushes_arguments, has_inlined, calls_libc, raises};
  return depth >= wanted_depth ? leaf : choices[rand() % (sizeof choices / sizeof *choices)];
}

KEPT void* chain(void* unused) {
  SHADOWED(choose()());
  return unused;
}

int main(void) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_NODEFER};
  sigaction(SIGUSR1, &action, NULL);
  pthread_attr_t roomy;
  pthread_attr_init(&roomy);
  pthread_attr_setstacksize(&roomy, 8 << 20);
  for (wanted_depth = 1; wanted_depth < 100; wanted_depth += 4) {
    pthread_t thread;
    pthread_create(&thread, &roomy, chain, NULL);
    pthread_join(thread, NULL);
  }
}
