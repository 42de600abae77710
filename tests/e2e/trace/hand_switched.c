// A coroutine that is switched by hand, as by Boost.Context or greenlet, of which no function of libc tells.
#include <stdio.h>
#include <stdlib.h>

#include "traced.h"

void switch_stacks(void** from, void* to);
__asm__(
    ".text; switch_stacks: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15;"
    "mov %rsp, (%rdi); mov %rsi, %rsp; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");

static void* own;
static void* other;

TRACED void t_yield(void) {
  switch_stacks(&other, own);
  AFTERWARDS();
}

TRACED void t_leaf(void) {
  AFTERWARDS();
}

static void coroutine(void) {
  for (;;) t_yield();
}

TRACED void t_resume(void) {
  switch_stacks(&own, other);
  t_leaf();
  AFTERWARDS();
}

int main(void) {
  enum { kWords = 8192, kSavedRegisters = 6 };
  static _Alignas(16) void* stack[kWords];
  stack[kWords - 2] = (void*)coroutine;
  other = &stack[kWords - 2 - kSavedRegisters];
  for (int i = 0; i < 10; ++i) t_resume();
  puts("done");
}
