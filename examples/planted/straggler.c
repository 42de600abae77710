// MPI ranks own equal parts of space, but most particles are in the last. The twin divides the particles.
#include <mpi.h>

#include "planted.h"

enum { kSteps = 20, kParticles = 1600, kOutliers = 100 };

static uint64_t push_particles(int count) {
  uint64_t sum = 0;
  for (int i = 0; i < count; ++i) {
    uint64_t value = i;
    STIR(value, 10000);  // planted
    sum += value;
  }
  return sum;
}

int main(int argc, char** argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int by_space = kOutliers / size + (rank == size - 1 ? kParticles - kOutliers : 0);
  uint64_t energy = 0;
  for (int step = 0; step < kSteps; ++step) {
    const uint64_t own = push_particles(is_fixed(argc, argv) ? kParticles / size : by_space);
    MPI_Allreduce(&own, &energy, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return rank == 0 ? finish(energy) : 0;
}
