// Serial stubs, or with -DPROFILING a library of no known family.
int MPI_Init(int* count, char*** words) {
  return 0;
}

int MPI_Barrier(long comm) {
  for (volatile long i = 0; i < 50000000; ++i) continue;
  return (int)comm;
}

#ifdef PROFILING
int PMPI_Init(int*, char***) __attribute__((alias("MPI_Init")));
int PMPI_Barrier(long) __attribute__((alias("MPI_Barrier")));
#endif
