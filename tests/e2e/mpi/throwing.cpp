// Exceptions pass through the library, and so through the probe.
#include "steps.h"

static void throw_code(MPI_Comm*, int* code, ...) {
  throw int{*code};
}

int main() {
  MPI_Errhandler handler;
  int caught = 0;
  begin(MPI_THREAD_SINGLE);
  MPI_Comm_create_errhandler(throw_code, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  for (int i = 0; i < 100; ++i) {
    try {
      MPI_Ssend(&i, 1, MPI_INT, size, 0, WORLD);
    } catch (int) {
      ++caught;
    }
  }
  printf("caught %d\n", caught);
  return MPI_Finalize();
}
