// Gives half a million independent items to four blocks. The twin has a thread for each.
#include "device.cuh"

__global__ void stir_all(uint64_t* items) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kCount; i += gridDim.x * blockDim.x) {
    uint64_t value = items[i];
    STIR(value, 2000);
    items[i] = value;
  }
}

int main(int argc, char** argv) {
  uint64_t* items = device_array<uint64_t>(kCount);
  const int blocks = is_fixed(argc, argv) ? kBlocks : 4;
  const Stopwatch stopwatch;
  for (int step = 0; step < 40; ++step) stir_all<<<blocks, kThreads>>>(items);  // planted
}
