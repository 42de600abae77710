// usage: crashes WAY [HANDLER]. Crashes in that way, while one thread spins and three sleep.
#define _GNU_SOURCE
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static atomic_int ready;
static volatile int zero;
static sigjmp_buf recovery;
static const char* way;
static const char* handler;

static int is(const char* text, const char* word) {
  return strcmp(text, word) == 0;
}

FRAME void* spinner(void* unused) {
  for (++ready; !zero;) continue;
  return unused;
}

FRAME void* sleeper(void* unused) {
  for (++ready; !zero;) pause();
  return unused;
}

// It would end the process well at any signal, such as one of ours.
FRAME void* signal_waiter(void*) {
  sigset_t all;
  int signal = 0;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  ++ready;
  sigwait(&all, &signal);
  _exit(0);
}

FRAME int descend(int depth) {
  volatile char room[200];
  room[0] = (char)depth;
  return zero ? 0 : descend(depth + 1) + room[0];
}

FRAME void* overflow(void*) {
  return (void*)(long)descend(0);
}

FRAME void store(volatile int* place) {
  *place = 1;  // the store
}

FRAME void fail(void) {
  if (is(way, "segfault") || is(way, "sigwait")) store((int*)0x1230);
  if (is(way, "abort")) abort();
  if (is(way, "divide")) zero = ready / zero;
  if (is(way, "trap")) __builtin_trap();
  if (is(way, "null-call")) ((void (*)(void))(long)zero)();
  if (is(way, "short-file")) store(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0));
  if (is(way, "overflow")) overflow(NULL);
  pthread_t thread;
  if (is(way, "thread-overflow") && pthread_create(&thread, NULL, overflow, NULL) == 0)
    pthread_join(thread, NULL);
}

static void on_fault(int signal_number, siginfo_t* info, void*) {
  void* frames[64];
  dprintf(1, "signal %d at %p under %d frames\n", signal_number, info->si_addr, backtrace(frames, 64));
  if (is(handler, "recovers")) siglongjmp(recovery, 1);
  if (is(handler, "exits")) exit(3);
  if (is(handler, "leaves")) _exit(4);
  if (is(handler, "aborts")) abort();
  if (is(handler, "once")) return;
  signal(signal_number, SIG_DFL);
  raise(signal_number);
}

static void print_action(void) {
  struct sigaction seen;
  sigaction(SIGSEGV, NULL, &seen);
  dprintf(1, "default %d, own %d, flags %x, blocks %d\n", seen.sa_handler == SIG_DFL,
          seen.sa_sigaction == on_fault, seen.sa_flags, sigismember(&seen.sa_mask, SIGINT));
}

int main(int count, char** words) {
  way = words[1];
  handler = count > 2 ? words[2] : "";
  print_action();
  if (count > 2) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    if (is(handler, "once")) action.sa_flags |= SA_RESETHAND;
    sigaddset(&action.sa_mask, SIGINT);
    sigaction(SIGSEGV, &action, NULL);
    print_action();
  }
  void* (*const routines[])(void*) = {spinner, sleeper, sleeper,
                                      is(way, "sigwait") ? signal_waiter : sleeper};
  pthread_t thread;
  for (int i = 0; i < 4; ++i) pthread_create(&thread, NULL, routines[i], NULL);
  while (ready < 4) sched_yield();
  if (sigsetjmp(recovery, 1) == 0) fail();
  if (is(way, "segfault") && count > 3) abort();
  return 0;
}
