// usage: stencil STEPS [slow|absent|stuck RANK]
// Ranks in a ring compute, swap edges with both neighbours, and agree on a sum. One may be slow, or never
// come to the last sum.
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { kEdge = 64, kStepMicroseconds = 300, kSlowMicroseconds = 20000 };

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(int microseconds) {
  const double end = cpu_seconds() + 1e-6 * microseconds;
  while (cpu_seconds() < end) {
    for (volatile int i = 0; i < 20000; ++i) continue;
  }
}

__attribute__((noinline)) void relax(void) {
  spin(kStepMicroseconds);
}

__attribute__((noinline)) void refine_mesh(void) {
  spin(kSlowMicroseconds);
}

__attribute__((noinline)) void read_forever(int seconds) {
  sleep((unsigned)seconds);
  if (raise(SIGKILL) != 0) abort();
}

__attribute__((noinline)) void swap_edges(int rank, int size) {
  static char out[3 * kEdge];
  static char in[3 * kEdge];
  const int left = (rank + size - 1) % size;
  const int right = (rank + 1) % size;
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(in, kEdge, MPI_CHAR, left, 1, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(in + kEdge, 2 * kEdge, MPI_CHAR, right, 2, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(out, kEdge, MPI_CHAR, right, 1, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(out + kEdge, 2 * kEdge, MPI_CHAR, left, 2, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
}

__attribute__((noinline)) int agree(void) {
  int sum = 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int steps = atoi(argv[1]);
  const char* role = argc > 3 && atoi(argv[3]) == rank ? argv[2] : "";
  int failures = 0;
  for (int step = 0; step < steps; ++step) {
    relax();
    if (strcmp(role, "slow") == 0) refine_mesh();
    swap_edges(rank, size);
    if (strcmp(role, "absent") == 0 && step == steps - 1) read_forever(1);
    if (strcmp(role, "stuck") == 0 && step == steps - 1) read_forever(60);
    failures += agree() != size;
  }
  MPI_Finalize();
  return failures != 0;
}
