// It goes wrong if its calls are shared between two runtimes, or two versions of a lock.
#include <omp.h>

long sum(void) {
  long total = 0;
  omp_nest_lock_t lock;
  omp_init_nest_lock(&lock);
#pragma omp parallel for num_threads(4)
  for (int i = 1; i <= 100; ++i) {
    omp_set_nest_lock(&lock);
    total += i;
    omp_unset_nest_lock(&lock);
  }
  omp_destroy_nest_lock(&lock);
  return total;
}
