// Times parallel regions of two threads that do nothing, and prints the nanoseconds for one as JSON.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Each part is bounded by time, since a team that spins crawls when it has to share its cores.
enum { kMostBursts = 101, kBurstRegions = 200 };
static const double kSeconds = 0.3;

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
  double bursts[kMostBursts];
  int count = 0;
  for (const double start = omp_get_wtime(); count < kMostBursts && omp_get_wtime() - start < kSeconds;) {
    time_regions(1);  // wakes the worker
    bursts[count++] = time_regions(kBurstRegions);
    usleep(2000);  // for the recorder to empty the rings
  }
  qsort(bursts, count, sizeof *bursts, compare);

  double sum = 0;
  int rounds = 0;
  for (const double start = omp_get_wtime(); omp_get_wtime() - start < kSeconds; ++rounds)
    sum += time_regions(kBurstRegions);
  printf("{\"burst\": %.1f, \"sustained\": %.1f, \"regions\": %d}\n", bursts[count / 2], sum / rounds,
         count + (count + rounds) * kBurstRegions);
  return 0;
}
