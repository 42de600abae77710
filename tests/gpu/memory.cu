// Known allocations, copies and migrations, and kernels of several shapes. Prints the occupancy that CUDA
// works out for each of those.

#include <cstdio>
#include <cstring>
#include <vector>

#define KEPT extern "C" __attribute__((noinline))

constexpr size_t kMegabyte = size_t{1} << 20;

__global__ void touch(char* bytes, size_t count) {
  for (size_t i = threadIdx.x; i < count; i += blockDim.x) ++bytes[i];
}

template <int kValues>
__global__ void hold(float* out) {
  float values[kValues];
#pragma unroll
  for (int i = 0; i < kValues; ++i) values[i] = reinterpret_cast<volatile float*>(out)[i];
#pragma unroll
  for (int i = 0; i < kValues; ++i) reinterpret_cast<volatile float*>(out)[i] = values[kValues - 1 - i];
}

KEPT void copy_around() {
  char* first = nullptr;
  char* second = nullptr;
  char* pinned = nullptr;
  std::vector<char> pageable(kMegabyte);
  cudaMalloc(&first, 8 * kMegabyte);
  cudaMalloc(&second, 4 * kMegabyte);
  cudaMallocHost(&pinned, 2 * kMegabyte);
  cudaMemset(first, 0, 5 * kMegabyte);
  cudaMemcpy(first, pageable.data(), kMegabyte, cudaMemcpyHostToDevice);
  cudaMemcpy(second, first, 3 * kMegabyte, cudaMemcpyDeviceToDevice);
  cudaMemcpyAsync(pinned, second, 2 * kMegabyte, cudaMemcpyDeviceToHost);
  cudaDeviceSynchronize();
  cudaFree(first);
  cudaFree(second);
  cudaFreeHost(pinned);
}

KEPT char* allocate_managed() {
  char* bytes = nullptr;
  cudaMallocManaged(&bytes, 4 * kMegabyte);
  return bytes;
}

KEPT bool migrate() {
  char* bytes = allocate_managed();
  std::memset(bytes, 1, 4 * kMegabyte);
  touch<<<1, 1024>>>(bytes, 4 * kMegabyte);
  cudaDeviceSynchronize();
  size_t sum = 0;
  for (size_t i = 0; i < 4 * kMegabyte; ++i) sum += bytes[i];
  return sum == 8 * kMegabyte;
}

void launch_shapes() {
  cudaDeviceProp device{};
  float* out = nullptr;
  cudaGetDeviceProperties(&device, 0);
  cudaMalloc(&out, 1024);
  for (const auto kernel : {hold<4>, hold<60>, hold<130>}) {
    for (const int threads : {32, 96, 256}) {
      for (const int shared_bytes : {0, 9000, 40000}) {
        int blocks = 0;
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes);
        std::printf("%f\n", 100.0 * blocks * threads / device.maxThreadsPerMultiProcessor);
        kernel<<<2, threads, shared_bytes>>>(out);
      }
    }
  }
  cudaDeviceSynchronize();
}

int main(int, char** arguments) {
  if (std::strcmp(arguments[1], "copies") == 0) copy_around();
  if (std::strcmp(arguments[1], "shapes") == 0) launch_shapes();
  if (std::strcmp(arguments[1], "managed") == 0 && !migrate()) return 2;
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
