// Waits for each kernel before it does the host's part of the step, which needs nothing of it. The twin does
// not.
#include "device.cuh"

uint64_t move_mesh(uint64_t mesh) {
  STIR(mesh, 600000);
  return mesh;
}

uint64_t sum_forces(uint64_t mesh) {
  STIR(mesh, 600000);
  return mesh;
}

int main(int argc, char** argv) {
  const Stopwatch stopwatch;
  uint64_t mesh = 1;
  for (int step = 0; step < 200; ++step) {
    work_for<<<kOneWave, kThreads>>>(4 * kMillisecond);
    if (!is_fixed(argc, argv)) CHECK(cudaDeviceSynchronize());  // planted
    mesh = sum_forces(move_mesh(mesh) + step);
  }
  return finish(mesh);
}
