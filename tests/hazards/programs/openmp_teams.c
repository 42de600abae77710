// Nests, cancels and resizes OpenMP teams, opens them from threads that end, and forks.
#include <omp.h>

#include "hazard.h"

// libomp 14 hangs or aborts by itself once a dynamic loop has been cancelled.
#ifdef __clang__
#define SCHEDULE static
#else
#define SCHEDULE dynamic
#endif

WORK(in_nested)
WORK(in_child)

FRAME void nest(void) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
  in_nested();
}

FRAME long cancel(void) {
  long passed = 0;
#pragma omp parallel num_threads(3) reduction(+ : passed)
  {
#pragma omp for schedule(SCHEDULE)
    for (int i = 0; i < 1000; ++i) {
#pragma omp cancel for if (i == 10)
    }
    ++passed;
  }
#pragma omp parallel num_threads(3)
  {
#pragma omp cancel parallel if (omp_get_thread_num() == 0)
#pragma omp barrier
  }
  return passed;
}

FRAME long run_tasks(int threads) {
  long sum = 0;
#pragma omp parallel num_threads(threads) reduction(task, + : sum)
#pragma omp single
  {
#pragma omp taskloop in_reduction(+ : sum) grainsize(3)
    for (int i = 0; i < 30; ++i) sum += i;
#pragma omp task untied
    {
#pragma omp taskyield
    }
  }
  return sum;
}

FRAME void* open_and_end(void* sum) {
  for (int round = 0; round < 30; ++round) *(long*)sum += run_tasks(1 + round % 4);
  return NULL;
}

// libgomp's threads do not survive a fork, so the child's team is of one.
FRAME void fork_child(void) {
  const pid_t child = fork();
  if (child != 0) return await_success(child);
#pragma omp parallel num_threads(1)
  in_child();
  _exit(0);
}

int main(void) {
  omp_set_max_active_levels(2);
  nest();
  long sums[3] = {0};
  for (int round = 0; round < 10; ++round) sums[0] += cancel();
  const pthread_t first = start(open_and_end, &sums[1]);
  join(start(open_and_end, &sums[2]));
  join(first);
  fork_child();
  printf("%ld %ld %ld\n", sums[0], sums[1], sums[2]);
  return 0;
}
