// What the CUDA examples share. Build one with: nvcc -O2 -g -arch=native NAME.cu -o NAME
#pragma once

#include <chrono>
#include <cstdlib>

#include "../planted.h"

// Enough to fill any GPU.
constexpr int kBlocks = 2048;
constexpr int kThreads = 256;
constexpr int kCount = kBlocks * kThreads;

#define CHECK(call)                                                          \
  do {                                                                       \
    const cudaError_t status = (call);                                       \
    if (status != cudaSuccess) {                                             \
      fprintf(stderr, "%s failed: %s\n", #call, cudaGetErrorString(status)); \
      exit(1);                                                               \
    }                                                                        \
  } while (0)

// Stands for useful work that takes so many cycles, on a GPU of any speed. It needs only one wave of blocks.
__global__ void work_for(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

constexpr int kOneWave = 128;
constexpr long long kMillisecond = 1'750'000;  // in cycles, roughly

template <class Item>
Item* device_array(size_t count) {
  Item* items = nullptr;
  CHECK(cudaMalloc(&items, count * sizeof(Item)));
  CHECK(cudaMemset(items, 0, count * sizeof(Item)));
  return items;
}

// Prints the seconds from its making to its end. Starting CUDA takes long, and never equally long.
class Stopwatch {
 public:
  Stopwatch() {
    work_for<<<kOneWave, kThreads>>>(1);
    CHECK(cudaDeviceSynchronize());
    start_ = std::chrono::steady_clock::now();
  }
  ~Stopwatch() {
    CHECK(cudaDeviceSynchronize());
    printf("seconds %f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
  }

 private:
  std::chrono::steady_clock::time_point start_;
};
