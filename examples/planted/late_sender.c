// The root sums a checkpoint while all other MPI ranks wait for its broadcast. In the twin each sums a part.
#include <mpi.h>

#include "planted.h"

enum { kSteps = 15, kBlocks = 240 };

static uint64_t advance(uint64_t state) {
  STIR(state, 3000000);
  return state;
}

static uint64_t checksum(int first, int end) {
  uint64_t sum = 0;
  for (int block = first; block < end; ++block) {
    uint64_t value = block;
    STIR(value, 80000);  // planted
    sum += value;
  }
  return sum;
}

int main(int argc, char** argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  uint64_t state = 1;
  for (int step = 0; step < kSteps; ++step) {
    uint64_t sum = 0;
    state = advance(state);
    if (is_fixed(argc, argv)) {
      const uint64_t own = checksum(rank * kBlocks / size, (rank + 1) * kBlocks / size);
      MPI_Allreduce(&own, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    } else {
      if (rank == 0) sum = checksum(0, kBlocks);
      MPI_Bcast(&sum, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    }
    state += sum;
  }
  MPI_Finalize();
  return rank == 0 ? finish(state) : 0;
}
