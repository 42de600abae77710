// Scales an array in one kernel and shifts it in another. The twin does both in one pass. Record it with
// --gpu-counters overview.
#include "device.cuh"

constexpr size_t kItems = size_t{1} << 26;

__global__ void transform(float4* items, float scale, float shift) {
  float4& item = items[size_t{blockIdx.x} * blockDim.x + threadIdx.x];
  const float4 old = item;
  item = {old.x * scale + shift, old.y * scale + shift, old.z * scale + shift, old.w * scale + shift};
}

int main(int argc, char** argv) {
  float4* items = device_array<float4>(kItems);
  const Stopwatch stopwatch;
  for (int step = 0; step < 40; ++step) {
    if (is_fixed(argc, argv)) {
      transform<<<kItems / kThreads, kThreads>>>(items, 0.5F, 1);
    } else {
      transform<<<kItems / kThreads, kThreads>>>(items, 0.5F, 0);  // planted
      transform<<<kItems / kThreads, kThreads>>>(items, 1, 1);     // planted
    }
  }
}
