// Uses MPI only if there is one.
#include <stdio.h>

__attribute__((weak)) int MPI_Init(int*, char***);
__attribute__((weak)) int MPI_Barrier(long);
__attribute__((weak)) int MPI_Finalize(void);

int main(void) {
  printf("%d %d\n", MPI_Init ? MPI_Init(NULL, NULL) + MPI_Barrier(42) : -1, MPI_Finalize != NULL);
  return 0;
}
