// Two ranks pass eight bytes back and forth. Prints the nanoseconds that a rank takes for each of its calls.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kBursts = 51, kTripsInBurst = 1000, kSustainedTrips = 500000 };

static int rank;

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static double ns_per_call(int trips) {
  double ball = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = now_ns();
  for (int trip = 0; trip < trips; ++trip) {
    if (rank == 0) MPI_Send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  }
  return (now_ns() - start) / (2.0 * trips);
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(void) {
  const struct timespec rest = {0, 12000000};  // long enough for the recorder to empty the ring
  double bursts[kBursts];
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < kBursts; ++i) {
    nanosleep(&rest, NULL);
    bursts[i] = ns_per_call(kTripsInBurst);
  }
  qsort(bursts, kBursts, sizeof *bursts, compare);
  const double sustained = ns_per_call(kSustainedTrips);
  if (rank == 0) {
    printf("{\"burst\": %f, \"sustained\": %f, \"messages\": %d}\n", bursts[kBursts / 2], sustained,
           2 * (kBursts * kTripsInBurst + kSustainedTrips));
  }
  MPI_Finalize();
  return 0;
}
