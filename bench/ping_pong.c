// Two ranks pass eight bytes back and forth, by turns through the probe and past it. Prints the nanoseconds
// that a rank takes for each of its calls. Only turns within one run can be compared: the time of a message
// depends on which processors the ranks have been given, and more than on the probe.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kBursts = 51, kTripsInBurst = 1000, kLongRuns = 3, kTripsInLongRun = 150000 };

typedef struct {
  __typeof__(MPI_Send)* send;
  __typeof__(MPI_Recv)* receive;
} Way;

static int rank;
static Way plain, wrapped;

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static double ns_per_call(Way way, int trips) {
  double ball = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = now_ns();
  for (int trip = 0; trip < trips; ++trip) {
    if (rank == 0) way.send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    way.receive(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) way.send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  }
  return (now_ns() - start) / (2.0 * trips);
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double median(double* values, int count) {
  qsort(values, count, sizeof *values, compare);
  return values[count / 2];
}

static void measure(const char* name, int turns, int trips) {
  const struct timespec rest = {0, 20000000};  // for the recorder to empty the ring
  double times[kBursts], gains[kBursts];
  for (int i = 0; i < turns; ++i) {
    nanosleep(&rest, NULL);
    ns_per_call(plain, kTripsInBurst);  // wakes the processors
    times[i] = ns_per_call(plain, trips);
    gains[i] = ns_per_call(wrapped, trips) - times[i];
  }
  if (rank == 0)
    printf("\"%s\": %f, \"%s gain\": %f, ", name, median(times, turns), name, median(gains, turns));
}

int main(void) {
  plain = (Way){dlsym(RTLD_NEXT, "PMPI_Send"), dlsym(RTLD_NEXT, "PMPI_Recv")};
  wrapped = (Way){MPI_Send, MPI_Recv};
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) printf("{");
  measure("burst", kBursts, kTripsInBurst);
  measure("sustained", kLongRuns, kTripsInLongRun);
  if (rank == 0) printf("\"messages\": %d}\n", 2 * (kBursts * kTripsInBurst + kLongRuns * kTripsInLongRun));
  MPI_Finalize();
  return 0;
}
