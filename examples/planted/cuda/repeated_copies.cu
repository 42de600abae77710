// Uploads the same table before every launch. The twin uploads it once.
#include "device.cuh"

constexpr size_t kBytes = 64 << 20;

int main(int argc, char** argv) {
  char* on_device = device_array<char>(kBytes);
  void* table = nullptr;
  CHECK(cudaMallocHost(&table, kBytes));
  const Stopwatch stopwatch;
  for (int step = 0; step < 600; ++step) {
    if (step == 0 || !is_fixed(argc, argv))
      CHECK(cudaMemcpy(on_device, table, kBytes, cudaMemcpyHostToDevice));  // planted
    work_for<<<kOneWave, kThreads>>>(kMillisecond / 2);
  }
}
