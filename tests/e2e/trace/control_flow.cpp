// Leaves and enters functions in every way that there is.
#include <pthread.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "traced.h"

extern "C" {

TRACED void t_leaf() {
  AFTERWARDS();
}

// Long enough to show in the time of a call that was thought to be still open.
void rest() {
  usleep(30'000);
}

TRACED void t_recurse(int depth) {
  depth == 0 ? t_leaf() : t_recurse(depth - 1);
  AFTERWARDS();
}

TRACED void t_clean_up() {
  AFTERWARDS();
}

struct Guard {
  Guard() = default;
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  __attribute__((always_inline)) ~Guard() { t_clean_up(); }
};

TRACED void t_throw(int value) {
  if (value >= 0) throw int{value};
}

TRACED void t_pass_through(int value) {
  const Guard guard;
  t_throw(value);
  AFTERWARDS();
}

TRACED void t_catch(int value) {
  try {
    t_pass_through(value);
  } catch (int caught) {
    if (caught == 0) rest();
    t_leaf();
  }
  try {
    t_throw(value);
  } catch (int) {
    AFTERWARDS();
  }
}

jmp_buf landing;

TRACED void t_jump() {
  if (sink >= 0) longjmp(landing, 1);
}

TRACED void t_above_jump() {
  t_jump();
  AFTERWARDS();
}

TRACED void t_land(int turn) {
  if (setjmp(landing) == 0) t_above_jump();
  if (turn == 0) rest();
  t_leaf();
  AFTERWARDS();
}

TRACED long t_tail_end(long value) {
  return value + sink;
}

TRACED long t_tail_middle(long value) {
  AFTERWARDS();
  return t_tail_end(value + 1);
}

TRACED long t_tail_start(long value) {
  AFTERWARDS();
  return t_tail_middle(value * 2);
}

TRACED void t_handler(int) {
  t_leaf();
  AFTERWARDS();
}

TRACED void t_raise(int signal) {
  raise(signal);
  AFTERWARDS();
}

ucontext_t main_context;
ucontext_t contexts[2];

TRACED void t_yield(int own) {
  swapcontext(&contexts[own], &main_context);
  t_leaf();
  AFTERWARDS();
}

TRACED void t_coroutine(int own) {
  for (int i = 0; i < 5; ++i) t_yield(own);
  AFTERWARDS();
}

TRACED void t_resume(int which) {
  swapcontext(&main_context, &contexts[which]);
  AFTERWARDS();
}

TRACED void t_quit_thread() {
#ifdef WITHOUT_THREAD_EXIT  // glibc does that with libgcc's unwinder, which cannot work beside another
  AFTERWARDS();
#else
  if (sink >= 0) pthread_exit(nullptr);
#endif
}

TRACED void* t_thread(void* quits) {
  for (int i = 0; i < 1000; ++i) t_leaf();
  if (quits != nullptr) t_quit_thread();
  AFTERWARDS();
  return nullptr;
}

TRACED void t_in_child() {
  AFTERWARDS();
}

TRACED int t_fork() {
  const int child = fork();
  if (child == 0) t_in_child();
  AFTERWARDS();
  return child;
}

TRACED long t_switch(int which) {
  switch (which) {
    case 0:
      return sink + 3;
    case 1:
      t_leaf();
      return 5;
    case 2:
      return sink * 7;
    case 3:
      return sink ^ 11;
    case 4:
      t_leaf();
      t_leaf();
      return 13;
    case 5:
      return sink - 17;
    default:
      return 0;
  }
}

void use_signals() {
  static char stack[1 << 16];
  const stack_t alternate{stack, 0, sizeof stack};
  sigaltstack(&alternate, nullptr);
  struct sigaction action {};
  action.sa_handler = t_handler;
  sigaction(SIGUSR1, &action, nullptr);
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR2, &action, nullptr);
  for (int i = 0; i < 10; ++i) t_raise(i % 2 == 0 ? SIGUSR1 : SIGUSR2);
}

void use_contexts() {
  static char stacks[2][1 << 16];
  for (int i = 0; i < 2; ++i) {
    getcontext(&contexts[i]);
    contexts[i].uc_stack = {stacks[i], 0, sizeof stacks[i]};
    contexts[i].uc_link = &main_context;
    makecontext(&contexts[i], reinterpret_cast<void (*)()>(t_coroutine), 1, i);
  }
  for (int i = 0; i < 12; ++i) t_resume(1 - i % 2);
}

void use_threads() {
  for (int round = 0; round < 2; ++round) {
    pthread_t threads[3];
    for (pthread_t& thread : threads)
      pthread_create(&thread, nullptr, t_thread, &thread == threads ? threads : nullptr);
    for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  }
}

TRACED int t_main() {
  long sum = 0;
  t_recurse(1000);
  for (int i = 0; i < 10; ++i) t_catch(i);
  for (int i = 0; i < 10; ++i) t_land(i);
  for (int i = 0; i < 10; ++i) sum += t_tail_start(i);
  for (int i = 0; i < 70; ++i) sum += t_switch(i % 7);
  use_signals();
  use_contexts();
  use_threads();
  if (t_fork() == 0) _exit(0);
  int status = 1;
  wait(&status);
  printf("%ld %d\n", sum, status);
  return 0;
}

}  // extern "C"

int main() {
  return t_main();
}
