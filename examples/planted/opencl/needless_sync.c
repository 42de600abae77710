// Waits for each kernel before it does the host's part of the step, which needs nothing of it. The twin does
// not.
#include "device.h"

enum { kSteps = 30 };

static uint64_t move_mesh(uint64_t mesh) {
  STIR(mesh, 2200000);
  return mesh;
}

static uint64_t sum_forces(uint64_t mesh) {
  STIR(mesh, 2200000);
  return mesh;
}

int main(int argc, char** argv) {
  const struct Device device = open_device(8);
  set_rounds(&device, 10000000);
  uint64_t mesh = 1;
  for (int step = 0; step < kSteps; ++step) {
    CHECK(launch(&device));
    CHECK(clFlush(device.queue));
    if (!is_fixed(argc, argv)) CHECK(clFinish(device.queue));  // planted
    mesh = sum_forces(move_mesh(mesh) + step);
  }
  return finish(first_number(&device) + mesh);
}
