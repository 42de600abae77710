// For two ranks. basics.f90 makes the same calls.
#include "steps.h"

static int out[100], in[100];

STEP ping(void) {
  for (int i = 1; i <= 3; ++i) {
    if (rank == 0) MPI_Send(out, 10 * i, MPI_INT, 1, 7, WORLD);
    if (rank == 1) MPI_Recv(in, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  }
}

STEP halo(void) {
  MPI_Request requests[3];
  MPI_Irecv(in, 50, MPI_INT, 1 - rank, 1, WORLD, &requests[0]);
  MPI_Irecv(in + 50, 50, MPI_INT, 1 - rank, 2, WORLD, &requests[1]);
  MPI_Isend(out, 5, MPI_INT, 1 - rank, 2, WORLD, &requests[2]);
  MPI_Send(out, 6, MPI_INT, 1 - rank, 1, WORLD);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

STEP together(void) {
  MPI_Request request;
  MPI_Bcast(out, 8, MPI_INT, 1, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, out, 3, MPI_INT, MPI_SUM, WORLD);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD);
  MPI_Ibarrier(WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

STEP reversed(void) {
  MPI_Comm other;
  MPI_Comm_split(WORLD, 0, -rank, &other);
  if (rank == 0) MPI_Ssend(out, 1, MPI_INT, 0, 7, other);
  if (rank == 1) MPI_Recv(in, 1, MPI_INT, 1, 7, other, MPI_STATUS_IGNORE);
  MPI_Comm_free(&other);
}

STEP remote(void) {
  MPI_Win window;
  MPI_Win_create(in, sizeof in, 4, MPI_INFO_NULL, WORLD, &window);
  MPI_Win_fence(0, window);
  if (rank == 0) MPI_Put(out, 9, MPI_INT, 1, 0, 9, MPI_INT, window);
  if (rank == 1) MPI_Get(out, 4, MPI_INT, 0, 0, 4, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

STEP stored(void) {
  MPI_File file;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 80 * rank, out, 20, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_read_at(file, 100, in, 100, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

int main(void) {
  begin(MPI_THREAD_SINGLE);
  for (int i = 0; i < 100; ++i) out[i] = i + 1;
  ping();
  halo();
  together();
  reversed();
  remote();
  stored();
  if (rank == 1) printf("%d\n", in[0]);
  MPI_Finalize();
  return 0;
}
