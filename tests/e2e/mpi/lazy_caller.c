// A library with a call that is recorded and one that is not. With RIVAL, another that defines the second.
#include <mpi.h>

#ifdef RIVAL
int MPI_Get_version(int* version, int* subversion) {
  *version = *subversion = 0;
  return MPI_SUCCESS;
}
#else
long sum(void) {
  int version = 0;
  int subversion = 0;
  MPI_Init(0, 0);
  MPI_Get_version(&version, &subversion);
  MPI_Finalize();
  return version;
}
#endif
