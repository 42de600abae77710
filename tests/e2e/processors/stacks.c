// Works at the ends of call paths that need each way of finding a caller, on any processor.
#include <ucontext.h>
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif

#include "../../hazards/programs/hazard.h"

// It never saves the return address.
FRAME void leaf(void) {
  count_to(400000);
}

#define WORK_IN_LEAF() FOR_MS(2 * kWork) leaf()

FRAME void deep(int depth) {
  if (depth == 0) WORK_IN_LEAF();
  if (depth != 0) deep(depth - 1);
  __asm__ volatile("");
}

FRAME void with_array(int size) {
  volatile char array[size];
  array[0] = 1;
  WORK_IN_LEAF();
  array[size - 1] = array[0];
}

FRAME void with_large_frame(void) {
  volatile char array[100000];
  array[0] = 1;
#ifdef __ARM_FEATURE_SVE
  volatile svfloat64_t of_the_processors_size = svdup_f64(1);
  (void)of_the_processors_size;
#endif
  WORK_IN_LEAF();
  array[1] = array[0];
}

FRAME void in_handler(int signal) {
  (void)signal;
  WORK_IN_LEAF();
}

FRAME void raises(void) {
  signal(SIGUSR1, in_handler);
  CHECK(raise(SIGUSR1) == 0);
}

FRAME void* in_thread(void* unused) {
  WORK_IN_LEAF();
  return unused;
}

FRAME void in_context(void) {
  WORK_IN_LEAF();
}

FRAME int compare(const void* a, const void* b) {
  WORK_IN_LEAF();
  return a != b;
}

// Each call passes a stub of the PLT.
FRAME void calls_libc(void) {
  FOR_MS(2 * kWork) {
    for (int i = 0; i < 10000; ++i) (void)rand();
  }
}

FRAME void allocates(void) {
  static void* volatile kept;
  kept = malloc(12345);
  CHECK(kept != NULL);
}

int main(int count, char** arguments) {
  static char stack[1 << 16];
  static ucontext_t own, other;
  deep(200);
  with_array(count * 1000);
  with_large_frame();
  raises();
  join(start(in_thread, NULL));
  getcontext(&other);
  other.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  other.uc_link = &own;
  makecontext(&other, in_context, 0);
  swapcontext(&own, &other);
  qsort(arguments, 2, sizeof *arguments, compare);
  calls_libc();
  allocates();
  puts("done");
}
