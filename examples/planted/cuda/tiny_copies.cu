// Uploads a table row by row. The twin uploads it whole.
#include "device.cuh"

constexpr int kRows = 100000;
constexpr int kRowBytes = 64;

char table[kRows][kRowBytes];

void upload_rows(char* to) {
  for (int i = 0; i < kRows; ++i)
    CHECK(cudaMemcpy(to + i * kRowBytes, table[i], kRowBytes, cudaMemcpyHostToDevice));  // planted
}

int main(int argc, char** argv) {
  char* on_device = device_array<char>(sizeof table);
  const Stopwatch stopwatch;
  if (is_fixed(argc, argv)) {
    CHECK(cudaMemcpy(on_device, table, sizeof table, cudaMemcpyHostToDevice));
  } else {
    upload_rows(on_device);
  }
  work_for<<<kOneWave, kThreads>>>(100 * kMillisecond);
}
