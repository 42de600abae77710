// The corners of point-to-point calls, for two ranks. Rank 0 sends and rank 1 receives. Message N of each
// communicator and tag has N + 1 bytes, so its size tells its true number.
#include <unistd.h>

#include "steps.h"

enum { kMany = 300 };
static char out[4096], in[kMany][kMany];

static void send_some(int count, int tag, MPI_Comm comm) {
  for (int i = 0; i < count && rank == 0; ++i) MPI_Send(out, i + 1, MPI_BYTE, 1, tag, comm);
}

static void post(int i, int source, int tag, MPI_Comm comm, MPI_Request* requests) {
  MPI_Irecv(in[i], kMany, MPI_BYTE, source, tag, comm, &requests[i]);
}

STEP backwards(MPI_Comm comm) {
  MPI_Request requests[6];
  send_some(3, 1, comm);
  send_some(3, 2, comm);
  if (rank == 0) return;
  post(0, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, requests);
  post(1, 0, 2, comm, requests);
  post(2, MPI_ANY_SOURCE, 1, comm, requests);
  post(3, 0, 1, comm, requests);
  post(4, 0, MPI_ANY_TAG, comm, requests);
  post(5, 0, 2, comm, requests);
  for (int i = 5; i >= 0; --i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

STEP crowd(MPI_Comm comm) {
  MPI_Request requests[kMany];
  send_some(kMany, 3, comm);
  if (rank == 0) return;
  for (int i = 0; i < kMany; ++i) post(kMany - 1 - i, i % 3 ? 0 : MPI_ANY_SOURCE, 3, comm, requests);
  MPI_Waitall(kMany, requests, MPI_STATUSES_IGNORE);
}

// Both ranks draw the same tags.
STEP shuffled(MPI_Comm comm) {
  MPI_Request requests[kMany];
  int counts[3] = {0};
  unsigned seed = 1;
  for (int i = 0; i < kMany; ++i) {
    const int tag = rand_r(&seed) % 3, wildcards = rand_r(&seed) % 8;
    if (rank == 0) MPI_Send(out, ++counts[tag], MPI_BYTE, 1, tag, comm);
    if (rank == 1)
      post(i, wildcards & 1 ? MPI_ANY_SOURCE : 0, wildcards < 2 ? MPI_ANY_TAG : tag, comm, requests);
    for (int j = 0; j < 2 && rank == 1; ++j) MPI_Wait(requests + rand() % (i + 1), MPI_STATUS_IGNORE);
  }
  if (rank == 1) MPI_Waitall(kMany, requests, MPI_STATUSES_IGNORE);
}

// The first receive has its message, but is never asked about it.
STEP forgotten(MPI_Comm comm) {
  MPI_Request request;
  send_some(2, 0, comm);
  if (rank == 0) return;
  post(0, MPI_ANY_SOURCE, 0, comm, &request);
  MPI_Recv(in[1], kMany, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

STEP every_way(MPI_Comm comm) {
  MPI_Request requests[14];
  MPI_Status statuses[2];
  int index, done = 0, count, indexes[2];
  send_some(14, 4, comm);
  if (rank == 0) return;
  for (int i = 0; i < 14; ++i) post(i, MPI_ANY_SOURCE, 4, comm, requests);
  for (int i = 0; i < 3; ++i) MPI_Waitany(2, requests, &index, statuses);
  CHECK(index == MPI_UNDEFINED);
  do MPI_Waitsome(2, requests + 2, &count, indexes, MPI_STATUSES_IGNORE);
  while (count != MPI_UNDEFINED);
  while (!done) MPI_Testall(2, requests + 4, &done, statuses);
  CHECK(statuses[1].MPI_TAG == 4);
  do MPI_Testany(2, requests + 6, &index, &done, MPI_STATUS_IGNORE);
  while (!done || index != MPI_UNDEFINED);
  do MPI_Testsome(2, requests + 8, &count, indexes, statuses);
  while (count != MPI_UNDEFINED);
  for (done = 0; !done;) MPI_Test(requests + 10, &done, MPI_STATUS_IGNORE);
  MPI_Waitall(14, requests, MPI_STATUSES_IGNORE);
}

STEP persistent(MPI_Comm comm) {
  MPI_Request requests[3];
  if (rank == 0) {
    for (int i = 0; i < 3; ++i) MPI_Send_init(out, i + 1, MPI_BYTE, 1, 5, comm, &requests[i]);
    MPI_Start(requests);
    MPI_Startall(2, requests + 1);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  } else {
    MPI_Recv_init(in, kMany, MPI_BYTE, MPI_ANY_SOURCE, 5, comm, requests);
    for (int i = 0; i < 4; ++i) {
      if (i < 3) MPI_Start(requests);
      MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
  }
  for (int i = 0; i < (rank == 0 ? 3 : 1); ++i) MPI_Request_free(requests + i);
}

STEP probed(MPI_Comm comm) {
  MPI_Message first, second;
  MPI_Request request;
  int found = 0;
  send_some(3, 6, comm);
  if (rank == 0) return;
  MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &first, MPI_STATUS_IGNORE);
  while (!found) MPI_Improbe(0, 6, comm, &found, &second, MPI_STATUS_IGNORE);
  MPI_Recv(in, kMany, MPI_BYTE, 0, 6, comm, MPI_STATUS_IGNORE);
  MPI_Imrecv(in, kMany, MPI_BYTE, &second, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, kMany, MPI_BYTE, &first, MPI_STATUS_IGNORE);
}

STEP cancelled(MPI_Comm comm) {
  MPI_Request requests[3];
  if (rank == 1) {
    for (int i = 0; i < 3; ++i) post(i, i == 1 ? MPI_ANY_SOURCE : 0, 7, comm, requests);
    MPI_Cancel(requests);
    MPI_Cancel(requests + 1);
  }
  MPI_Barrier(comm);
  send_some(1, 7, comm);
  for (int i = 2; i >= 0 && rank == 1; --i) MPI_Wait(requests + i, MPI_STATUS_IGNORE);
}

STEP freed(MPI_Comm comm) {
  MPI_Request request;
  if (rank == 1) post(0, 0, 8, comm, &request);
  if (rank == 0) MPI_Isend(out, 1, MPI_BYTE, 1, 8, comm, &request);
  MPI_Request_free(&request);
  if (rank == 0) MPI_Send(out, 2, MPI_BYTE, 1, 8, comm);
  if (rank == 1) MPI_Recv(in[1], kMany, MPI_BYTE, 0, 8, comm, MPI_STATUS_IGNORE);
}

STEP to_nobody(MPI_Comm comm) {
  MPI_Request request;
  MPI_Sendrecv(out, 1, MPI_BYTE, rank == 0 ? 1 : MPI_PROC_NULL, 9, in, kMany, MPI_BYTE,
               rank == 1 ? 0 : MPI_PROC_NULL, 9, comm, MPI_STATUS_IGNORE);
  post(0, MPI_PROC_NULL, 9, comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

STEP swapped(MPI_Comm comm) {
  MPI_Sendrecv_replace(in, 1, MPI_BYTE, 1 - rank, 10, MPI_ANY_SOURCE, 10, comm, MPI_STATUS_IGNORE);
}

static int errors;
static void count_error(MPI_Comm* comm, int* code, ...) {
  ++errors;
}

STEP failing(MPI_Comm comm) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(count_error, &handler);
  MPI_Comm_set_errhandler(comm, handler);
  CHECK(MPI_Ssend(out, 1, MPI_DATATYPE_NULL, 1, 11, comm) != MPI_SUCCESS);
  CHECK(MPI_Send(out, 1, MPI_BYTE, 99, 11, comm) != MPI_SUCCESS);
  CHECK(MPI_Recv(in, -1, MPI_BYTE, 0, 11, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
  CHECK(MPI_Bcast(out, 1, MPI_BYTE, 99, comm) != MPI_SUCCESS);
  CHECK(errors == 4);
  send_some(3, 11, comm);
  for (int i = 0; i < 3 && rank == 1; ++i)
    CHECK((MPI_Recv(in, i == 1 ? 1 : 3, MPI_BYTE, 0, 11, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS) ==
          (i == 1));
  MPI_Barrier(comm);
}

STEP polling(MPI_Comm comm) {
  MPI_Request request;
  long tests = 0;
  int done = 0, found;
  if (rank == 0) usleep(200000);
  send_some(1, 12, comm);
  if (rank == 0) return;
  for (post(0, 0, 12, comm, &request); !done; ++tests) {
    MPI_Iprobe(0, 13, comm, &found, MPI_STATUS_IGNORE);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  printf("%ld\n", tests);
}

STEP waiting(MPI_Comm comm) {
  if (rank == 0) usleep(200000);
  MPI_Barrier(comm);
}

int main(void) {
  void (*const steps[])(MPI_Comm) = {backwards, crowd, shuffled,  forgotten, every_way, persistent, probed,
                                     cancelled, freed, to_nobody, swapped,   failing,   polling,    waiting};
  begin(MPI_THREAD_SINGLE);
  for (size_t i = 0; i < sizeof steps / sizeof *steps; ++i) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    steps[i](comm);
    MPI_Comm_free(&comm);
  }
  MPI_Finalize();
  return 0;
}
