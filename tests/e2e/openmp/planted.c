// OpenMP with known counts and known causes of idleness. The argument chooses which.
#include <omp.h>

#include "../../hazards/programs/hazard.h"

#ifndef THREADS
#define THREADS 3
#endif

enum { kThreads = THREADS, kRounds = 20, kLong = 300 };

FRAME void in_region(void) {
  spin(kWork);
}

FRAME void in_nested(void) {
  spin(kWork);
}

FRAME void in_task(void) {
  spin(kWork);
}

FRAME void serial_section(void) {
  spin(kLong);
}

FRAME void serial_sleep(void) {
  usleep(kLong * 1000);
}

FRAME void slow_part(void) {
  spin(kLong);
}

FRAME void sleep_in_region(void) {
  usleep(kLong * 1000);
}

FRAME void allocate_in_region(void) {
  void* volatile block = malloc(12345);
  free(block);
}

FRAME void open_region(void (*work)(void)) {
#pragma omp parallel num_threads(kThreads)
  work();
}

FRAME void first_caller(void) {
  open_region(in_region);
}

FRAME void second_caller(void) {
  open_region(in_region);
}

FRAME void open_nested(void) {
#pragma omp parallel num_threads(2)
  in_nested();
}

FRAME void make_tasks(void) {
#pragma omp single
  for (int i = 0; i < kThreads; ++i) {
#pragma omp task
    in_task();
  }
}

FRAME void stacks(void) {
  first_caller();
  second_caller();
  omp_set_max_active_levels(2);
  open_region(open_nested);
  open_region(make_tasks);
  open_region(sleep_in_region);
  open_region(allocate_in_region);
}

FRAME void be_uneven(void) {
  if (omp_get_thread_num() == 1) slow_part();
}

FRAME void hold_lock(void) {
#pragma omp critical
  usleep(kLong * 1000 / 2);
}

FRAME void nothing(void) {
  count_to(1);
}

FRAME void idleness(void) {
  open_region(nothing);
  serial_section();
  open_region(be_uneven);
  serial_sleep();
  open_region(hold_lock);
}

FRAME void count_round(omp_lock_t* lock, long* sums) {
#pragma omp parallel num_threads(kThreads)
  {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 10; ++i) {
#pragma omp critical
      sums[0] += i;
    }
    omp_set_lock(lock);
    ++sums[1];
    omp_unset_lock(lock);
#pragma omp barrier
#pragma omp task
    __atomic_fetch_add(&sums[2], 1, __ATOMIC_RELAXED);
#pragma omp taskwait
  }
}

FRAME void counts(void) {
  omp_lock_t lock;
  omp_init_lock(&lock);
  long sums[3] = {0};
  for (int round = 0; round < kRounds; ++round) count_round(&lock, sums);
  printf("%ld %ld %ld\n", sums[0], sums[1], sums[2]);
}

FRAME void many(int count) {
  for (int i = 0; i < count; ++i) {
#pragma omp parallel num_threads(2)
    nothing();
  }
}

FRAME void die(void) {
  spin(kLong);
#pragma omp barrier
  raise(SIGKILL);
}

int main(int count, char** words) {
  CHECK(count > 1);
  if (is(words[1], "stacks")) stacks();
  if (is(words[1], "idleness")) idleness();
  if (is(words[1], "counts")) counts();
  if (is(words[1], "many")) many(atoi(words[2]));
  if (is(words[1], "killed")) open_region(die);
  return 0;
}
