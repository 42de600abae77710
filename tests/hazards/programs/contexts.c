// Switches between two coroutines whose small stacks have unmapped memory on both sides.
#include "hazard.h"

#include <ucontext.h>

enum { kStackBytes = 8192, kPage = 4096 };
static ucontext_t scheduler, coroutines[2];

WORK(in_first)
WORK(in_second)

FRAME void first(void) {
  in_first();
  for (;;) swapcontext(&coroutines[0], &scheduler);
}

FRAME void second(void) {
  in_second();
  for (;;) swapcontext(&coroutines[1], &scheduler);
}

FRAME void prepare(ucontext_t* context, void (*body)(void)) {
  char* memory = mmap(NULL, kStackBytes + 2 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(memory + kPage, kStackBytes, PROT_READ | PROT_WRITE) == 0 && getcontext(context) == 0);
  context->uc_stack = (stack_t){memory + kPage, 0, kStackBytes};
  makecontext(context, body, 0);
}

int main(void) {
  prepare(&coroutines[0], first);
  prepare(&coroutines[1], second);
  FOR_MS(3 * kWork) {
    for (int i = 0; i < 100; ++i) CHECK(swapcontext(&scheduler, &coroutines[i % 2]) == 0);
  }
}
