// An OpenMP loop with a static schedule, whose later iterations cost far more. The twin's is dynamic.
#include <omp.h>

#include "planted.h"

enum { kSteps = 10, kRows = 460 };

static uint64_t relax(void) {
  uint64_t sum = 0;
#pragma omp parallel for schedule(runtime) reduction(+ : sum) num_threads(2)
  for (long row = 0; row < kRows; ++row) {
    uint64_t value = row;
    STIR(value, row * row);  // planted
    sum += value;
  }
  return sum;
}

int main(int argc, char** argv) {
  omp_set_schedule(is_fixed(argc, argv) ? omp_sched_dynamic : omp_sched_static, 0);
  uint64_t sum = 0;
  for (int step = 0; step < kSteps; ++step) sum += relax();
  return finish(sum);
}
