// Another tool, which counts sends.
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Init(int* count, char*** words) {
  return PMPI_Init(count, words);
}

int MPI_Send(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  const int result = PMPI_Send(buffer, count, type, peer, tag, comm);
  sends += result == MPI_SUCCESS;
  return result;
}

int MPI_Finalize(void) {
  fprintf(stderr, "the tool saw %d\n", sends);
  return PMPI_Finalize();
}
