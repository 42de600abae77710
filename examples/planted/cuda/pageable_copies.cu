// Fetches a snapshot after every step, into ordinary memory. The twin's is pinned.
#include "device.cuh"

constexpr size_t kBytes = 64 << 20;

int main(int argc, char** argv) {
  const char* field = device_array<char>(kBytes);
  void* snapshot = nullptr;
  if (is_fixed(argc, argv)) CHECK(cudaMallocHost(&snapshot, kBytes));
  if (snapshot == nullptr) snapshot = malloc(kBytes);
  memset(snapshot, 1, kBytes);
  const Stopwatch stopwatch;
  for (int step = 0; step < 150; ++step) {
    work_for<<<kOneWave, kThreads>>>(kMillisecond / 10);
    CHECK(cudaMemcpy(snapshot, field, kBytes, cudaMemcpyDeviceToHost));  // planted
  }
}
