// usage: faults {assert|trap|misaligned|unmapped|spin|none}
// Thread 37 of block 2 goes wrong in that way, between two healthy launches. The spinning ends with the
// input.

#include <cassert>
#include <cstdio>
#include <cstring>

__device__ __forceinline__ bool is_chosen() {
  return blockIdx.x == 2 && threadIdx.x == 37;
}

extern "C" __global__ void healthy(int* out) {
  out[threadIdx.x] = 1;
}

extern "C" __global__ void failing_assert(int*) {
  assert(!is_chosen());  // assert: here
}

extern "C" __global__ void trapping(int* out) {
  if (is_chosen()) asm volatile("trap;");  // trap: here
  out[threadIdx.x] = 2;
}

__device__ __forceinline__ void put(volatile int* place) {
  *place = 3;  // misaligned: here
}

extern "C" __global__ void misaligned(int* out) {
  if (is_chosen()) put(reinterpret_cast<int*>(reinterpret_cast<char*>(out) + 1));  // calls put
}

extern "C" __global__ void unmapped(int* out) {
  if (is_chosen()) out[size_t{1} << 36] = 4;  // unmapped: here
}

extern "C" __global__ void spinning(int* out) {
  // clang-format off
  if (is_chosen()) while (*static_cast<volatile int*>(out + 100) == 0) {}  // spin: here
  // clang-format on
}

__attribute__((noinline)) void launch_healthy(int* out) {
  healthy<<<1, 64>>>(out);
}

__attribute__((noinline)) void launch_faulty(const char* way, int* out) {
  if (std::strcmp(way, "assert") == 0) failing_assert<<<4, 64>>>(out);
  if (std::strcmp(way, "trap") == 0) trapping<<<4, 64>>>(out);
  if (std::strcmp(way, "misaligned") == 0) misaligned<<<4, 64>>>(out);
  if (std::strcmp(way, "unmapped") == 0) unmapped<<<4, 64>>>(out);
  if (std::strcmp(way, "spin") == 0) spinning<<<4, 64>>>(out);
}

int main(int, char** words) {
  int* out = nullptr;
  cudaHostAlloc(&out, 1024, cudaHostAllocMapped);
  std::memset(out, 0, 1024);
  launch_healthy(out);
  cudaDeviceSynchronize();
  launch_faulty(words[1], out);
  if (std::strcmp(words[1], "spin") == 0) {
    std::puts("spinning");
    std::fflush(stdout);
    while (std::getchar() != EOF) continue;
    *static_cast<volatile int*>(out + 100) = 1;
  }
  launch_healthy(out);
  const cudaError_t error = cudaDeviceSynchronize();
  std::puts(cudaGetErrorName(error));
  return error == cudaSuccess ? 0 : 7;
}
