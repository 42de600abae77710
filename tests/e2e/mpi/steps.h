#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

// A function that keeps its frame, by which a test finds its calls.
#define STEP static __attribute__((noipa, optimize("no-optimize-sibling-calls"))) void

#define CHECK(condition)                                          \
  do {                                                            \
    if (!(condition)) {                                           \
      fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); \
      MPI_Abort(MPI_COMM_WORLD, 9);                               \
    }                                                             \
  } while (0)

#define WORLD MPI_COMM_WORLD

static int rank, size;

static inline void begin(int thread_level) {
  int provided;
  MPI_Init_thread(NULL, NULL, thread_level, &provided);  // NOLINT(modernize-use-nullptr): C includes this too
  CHECK(provided >= thread_level);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
}
