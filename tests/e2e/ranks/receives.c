// For two ranks. Rank 1 receives in three ways, and each time rank 0 is late.
#include <mpi.h>
#include <unistd.h>

enum { kPosted, kProbed, kMatched, kWays, kLateMicroseconds = 300000 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int word = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    for (int tag = 0; tag < kWays; ++tag) {
      usleep(kLateMicroseconds);
      MPI_Send(&word, 1, MPI_INT, 1, tag, MPI_COMM_WORLD);
    }
  } else {
    MPI_Request request;
    MPI_Irecv(&word, 1, MPI_INT, 0, kPosted, MPI_COMM_WORLD, &request);
    usleep(kLateMicroseconds / 3);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&word, 1, MPI_INT, 0, kProbed, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    MPI_Message message;
    MPI_Mprobe(0, kMatched, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&word, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
