// Times parallel regions of two threads that do nothing, and prints the nanoseconds for one as JSON.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { kBursts = 41, kBurstRegions = 1000, kSustainedRegions = 200000 };

__attribute__((noinline)) static double time_regions(int count) {
  const double start = omp_get_wtime();
  for (int i = 0; i < count; ++i) {
#pragma omp parallel num_threads(2)
    __asm__ volatile("");
  }
  return (omp_get_wtime() - start) * 1e9 / count;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(void) {
  double bursts[kBursts];
  for (int i = 0; i < kBursts; ++i) {
    bursts[i] = time_regions(kBurstRegions);
    usleep(5000);  // for the recorder to empty the rings
  }
  qsort(bursts, kBursts, sizeof *bursts, compare);
  printf("{\"burst\": %.1f, \"sustained\": %.1f, \"regions\": %d}\n", bursts[kBursts / 2],
         time_regions(kSustainedRegions), kBursts * kBurstRegions + kSustainedRegions);
  return 0;
}
