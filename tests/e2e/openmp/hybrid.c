#include <mpi.h>

#include "../../hazards/programs/hazard.h"

WORK(in_region)

int main(int count, char** words) {
  int level = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_SERIALIZED, &level);
  for (int round = 0; round < 2; ++round) {
#pragma omp parallel num_threads(2)
    {
      in_region();
#pragma omp single
      MPI_Barrier(MPI_COMM_WORLD);
    }
  }
  return MPI_Finalize();
}
