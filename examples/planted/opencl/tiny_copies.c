// Uploads a table row by row. The twin uploads it whole.
#include "device.h"

enum { kRows = 20000, kRowBytes = 64 };

static char table[kRows][kRowBytes];

static void upload_rows(cl_command_queue queue, cl_mem to) {
  for (size_t i = 0; i < kRows; ++i)
    CHECK(clEnqueueWriteBuffer(queue, to, 1, i * kRowBytes, kRowBytes, table[i], 0, NULL, NULL));  // planted
}

int main(int argc, char** argv) {
  const struct Device device = open_device(sizeof table);
  if (is_fixed(argc, argv)) {
    CHECK(clEnqueueWriteBuffer(device.queue, device.buffer, CL_TRUE, 0, sizeof table, table, 0, NULL, NULL));
  } else {
    upload_rows(device.queue, device.buffer);
  }
  set_rounds(&device, 40000000);
  CHECK(launch(&device));
  return finish(first_number(&device));
}
