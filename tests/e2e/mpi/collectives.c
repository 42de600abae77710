// Collectives, communicators and windows, for an even number of ranks up to eight.
#include "steps.h"

static int out[256], in[256], rising[8], own[8], places[8], offsets[8];

STEP blocks(void) {
  MPI_Datatype types[8];
  for (int i = 0; i < size; ++i) types[i] = MPI_SHORT;
  MPI_Reduce(out, in, 2, MPI_DOUBLE, MPI_SUM, 1, WORLD);
  MPI_Scan(out, in, 3, MPI_INT, MPI_SUM, WORLD);
  MPI_Gather(rank == 1 ? MPI_IN_PLACE : out, rank == 1 ? -5 : 3, MPI_INT, in, 3, MPI_INT, 1, WORLD);
  MPI_Gatherv(out, rank + 1, MPI_INT, in, rank == 0 ? rising : NULL, places, MPI_INT, 0, WORLD);
  MPI_Scatter(out, 2, rank == 1 ? MPI_INT : MPI_DATATYPE_NULL, in, 2, MPI_INT, 1, WORLD);
  MPI_Scatterv(out, rank == 0 ? rising : NULL, places, MPI_INT, in, rank + 1, MPI_INT, 0, WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, rising, places, MPI_INT, WORLD);
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD);
  MPI_Alltoallv(out, rising, places, MPI_INT, in, own, places, MPI_INT, WORLD);
  MPI_Alltoallw(out, rising, offsets, types, in, own, offsets, types, WORLD);
  MPI_Reduce_scatter(out, in, rising, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD);
  MPI_Allreduce(out, in, 0, MPI_INT, MPI_SUM, WORLD);
}

STEP overlapped(void) {
  MPI_Request requests[2];
  MPI_Datatype strided;
  MPI_Type_vector(3, 2, 4, MPI_INT, &strided);
  MPI_Type_commit(&strided);
  MPI_Ibcast(out, 2, strided, 0, WORLD, requests);
  MPI_Type_free(&strided);
  MPI_Iallreduce(MPI_IN_PLACE, in, 5, MPI_INT, MPI_MAX, WORLD, requests + 1);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

STEP neighbours(void) {
  MPI_Comm ring, graph;
  const int periodic = 1, next = (rank + 1) % size, previous = (rank + size - 1) % size;
  MPI_Cart_create(WORLD, 1, &size, &periodic, 0, &ring);
  MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, ring);
  MPI_Neighbor_allgather(out, 3, MPI_INT, in, 3, MPI_INT, ring);
  MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, rising, 1, &next, rising, MPI_INFO_NULL, 0, &graph);
  MPI_Neighbor_alltoallv(out, rising + 1, places, MPI_INT, in, rising + 1, places, MPI_INT, graph);
}

// The even ranks and the odd ones, each from the top.
STEP halves(void) {
  MPI_Comm half, both, merged, copy;
  MPI_Request request;
  int place;
  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  MPI_Comm_rank(half, &place);
  MPI_Bcast(out, 1, MPI_INT, 0, half);
  MPI_Intercomm_create(half, 0, WORLD, size - 1 - rank % 2, 3, &both);
  MPI_Sendrecv(out, 1, MPI_INT, place, 4, in, 1, MPI_INT, MPI_ANY_SOURCE, 4, both, MPI_STATUS_IGNORE);
  MPI_Reduce(out, in, 7, MPI_INT, MPI_SUM, rank % 2 ? 0 : place == 0 ? MPI_ROOT : MPI_PROC_NULL, both);
  MPI_Intercomm_merge(both, rank % 2, &merged);
  MPI_Comm_idup(merged, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, 0, copy);
  MPI_Barrier(MPI_COMM_SELF);
}

STEP grouped(void) {
  const int members[] = {1, 0};
  MPI_Group all, pair;
  MPI_Comm comm;
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 2, members, &pair);
  for (int i = 0; i < 2 && rank < 2; ++i) {
    MPI_Comm_create_group(WORLD, pair, 0, &comm);
    MPI_Bcast(out, 1, MPI_INT, 0, comm);
    MPI_Comm_free(&comm);
  }
}

STEP passive(void) {
  const int next = (rank + 1) % size;
  MPI_Win window;
  void* memory;
  MPI_Win_allocate(64, 4, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
  MPI_Accumulate(out, 3, MPI_INT, next, 0, 3, MPI_INT, MPI_SUM, window);
  MPI_Get_accumulate(NULL, 0, MPI_INT, in, 2, MPI_INT, next, 0, 2, MPI_INT, MPI_NO_OP, window);
  MPI_Fetch_and_op(out, in + 8, MPI_INT, next, 0, MPI_SUM, window);
  MPI_Win_unlock(next, window);
  MPI_Win_free(&window);
}

STEP newer(void) {
#if MPI_VERSION >= 4
  const MPI_Count counts[8] = {2, 2, 2, 2, 2, 2, 2, 2};
  const MPI_Aint steps[8] = {0, 2, 4, 6, 8, 10, 12, 14};
  MPI_Request request;
  MPI_Alltoallv_c(out, counts, steps, MPI_INT, in, counts, steps, MPI_INT, WORLD);
  MPI_Allreduce_init(out, in, 3, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
  for (int i = 0; i < 2; ++i) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
#endif
}

int main(void) {
  begin(MPI_THREAD_SINGLE);
  for (int i = 0; i < 8; ++i) rising[i] = i + 1, own[i] = rank + 1, places[i] = 8 * i, offsets[i] = 32 * i;
  blocks();
  overlapped();
  neighbours();
  halves();
  grouped();
  passive();
  newer();
  MPI_Finalize();
  return 0;
}
