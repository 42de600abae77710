// Recursive tasks, a taskloop, and loops of rarer kinds.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int fibonacci(int n) {
  if (n < 2) return n;
  int a = 0;
  int b = 0;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

static long* _Atomic counter;
static _Atomic int is_over;

// The variable lies just beyond the arguments of the call that makes a task.
__attribute__((noinline)) static long make_tasks_beside_counter(void) {
  long count[2] = {0, 0};
  counter = count;
  for (int i = 0; i < 200000; ++i) {
#pragma omp task if (0)
    __asm__ volatile("");
  }
  is_over = 1;
  while (counter != NULL) usleep(1);
  return count[0] + count[1];
}

static long lost_counts(void) {
  long made = 0;
  long kept = 0;
#pragma omp parallel sections num_threads(2)
  {
#pragma omp section
    kept = make_tasks_beside_counter();
#pragma omp section
    {
      while (counter == NULL) usleep(1);
      while (!is_over) __atomic_fetch_add(&counter[made++ % 2], 1, __ATOMIC_RELAXED);
      counter = NULL;
    }
  }
  return made - kept;
}

static uintptr_t deepest;

static void descend(int levels) {
  deepest = (uintptr_t)__builtin_frame_address(0);
  if (levels == 0) return;
#pragma omp task if (0)
  descend(levels - 1);
}

static void loops(size_t size) {
#pragma omp parallel num_threads(2)
  {
#pragma omp for ordered schedule(dynamic)
    for (size_t i = 0; i < size; ++i) {
#pragma omp ordered
      usleep(1);
    }
#pragma omp single
    {
#pragma omp taskloop num_tasks(2)
      for (int i = 0; i < 2; ++i) usleep(1);
#pragma omp taskloop num_tasks(2) nogroup
      for (int i = 0; i < 2; ++i) usleep(1);
    }
  }
}

int main(int count, char** words) {
  if (count != 2) return 2;
  if (strcmp(words[1], "loops") == 0) loops(strlen(words[1]));
  if (strcmp(words[1], "stack") == 0) {
    descend(1000);
    printf("%zu\n", ((uintptr_t)__builtin_frame_address(0) - deepest) / 1000);
  }
  if (strcmp(words[1], "recursion") == 0) {
#pragma omp parallel num_threads(2)
#pragma omp single
    printf("%d\n", fibonacci(18));
  }
  if (strcmp(words[1], "counting") == 0) printf("%ld lost\n", lost_counts());
  return 0;
}
