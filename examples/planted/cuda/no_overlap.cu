// Computes and fetches each piece on one stream. The twin uses two by turns, so that both happen at once.
#include "device.cuh"

constexpr size_t kBytes = 64 << 20;

int main(int argc, char** argv) {
  const char* pieces = device_array<char>(2 * kBytes);
  char* results = nullptr;
  cudaStream_t streams[2];
  cudaEvent_t computed;
  CHECK(cudaMallocHost(&results, 2 * kBytes));
  CHECK(cudaEventCreate(&computed));
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));
  const Stopwatch stopwatch;
  for (int step = 0; step < 200; ++step) {
    const size_t at = step % 2 * kBytes;
    const cudaStream_t stream = streams[is_fixed(argc, argv) ? step % 2 : 0];
    CHECK(cudaStreamWaitEvent(stream, computed));  // each piece needs the one before it
    work_for<<<kOneWave, kThreads, 0, stream>>>(3 * kMillisecond);
    CHECK(cudaEventRecord(computed, stream));
    CHECK(cudaMemcpyAsync(results + at, pieces + at, kBytes, cudaMemcpyDeviceToHost, stream));  // planted
  }
}
