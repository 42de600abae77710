// usage: ring STEPS SLOW_RANK
// MPI ranks in a ring each run a kernel, pass its result on, and agree on a sum. One is slow.
#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr int kCells = 256;

__global__ void increment(int* cells) {
  ++cells[threadIdx.x];
}

__attribute__((noinline)) void advance(int* on_device, int* cells) {
  cudaMemcpy(on_device, cells, kCells * sizeof(int), cudaMemcpyHostToDevice);
  increment<<<1, kCells>>>(on_device);
  if (cudaMemcpy(cells, on_device, kCells * sizeof(int), cudaMemcpyDeviceToHost) != cudaSuccess) std::abort();
}

// Long beside the turns that the ranks take on one device.
__attribute__((noinline)) void refine_mesh() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(150);
  while (std::chrono::steady_clock::now() < end) continue;
}

int main(int argc, char** argv) {
  int* on_device = nullptr;
  if (cudaMalloc(&on_device, kCells * sizeof(int)) != cudaSuccess) return 1;
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int cells[kCells] = {};
  int sum = 0;
  for (int step = 0; step < std::atoi(argv[1]); ++step) {
    advance(on_device, cells);
    if (rank == std::atoi(argv[2])) refine_mesh();
    MPI_Sendrecv_replace(cells, kCells, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(cells, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) std::printf("%d\n", sum);
  MPI_Finalize();
}
