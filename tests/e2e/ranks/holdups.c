// For two ranks. Rank 1 is late four times, and rank 0 is held up in another way each time.
#include <mpi.h>
#include <unistd.h>

enum { kBytes = 4 << 20, kLateMicroseconds = 250000 };

static char buffer[kBytes];

static void hurry(void) {
  MPI_Request request;
  MPI_Isend(buffer, kBytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Ssend(buffer, 1, MPI_CHAR, 1, 1, MPI_COMM_WORLD);
  MPI_Bcast(buffer, kBytes, MPI_CHAR, 0, MPI_COMM_WORLD);
}

static void dawdle(void) {
  MPI_Request request;
  usleep(kLateMicroseconds);
  MPI_Recv(buffer, kBytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  usleep(kLateMicroseconds);
  MPI_Irecv(buffer, 1, MPI_CHAR, 0, 1, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  usleep(kLateMicroseconds);
  MPI_Bcast(buffer, kBytes, MPI_CHAR, 0, MPI_COMM_WORLD);
  usleep(kLateMicroseconds);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  (rank == 0 ? hurry : dawdle)();
  return MPI_Finalize();
}
