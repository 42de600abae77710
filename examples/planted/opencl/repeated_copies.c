// Uploads the same table before every launch. The twin uploads it once.
#include "device.h"

enum { kSteps = 120, kTableBytes = 32 << 20 };

static char table[kTableBytes];

int main(int argc, char** argv) {
  memset(table, 1, sizeof table);
  const struct Device device = open_device(8 + kTableBytes);
  cl_command_queue queue = device.queue;

  set_rounds(&device, 500000);
  for (int step = 0; step < kSteps; ++step) {
    if (step == 0 || !is_fixed(argc, argv))
      CHECK(clEnqueueWriteBuffer(queue, device.buffer, 0, 8, kTableBytes, table, 0, NULL, NULL));  // planted
    CHECK(launch(&device));
  }
  return finish(first_number(&device));
}
