#include <mpi.h>

static volatile long sum;

__attribute__((noinline)) void step(int i) {
  for (int j = 0; j <= i % 7; ++j) sum += j;
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 100 * (rank + 1); ++i) step(i);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
