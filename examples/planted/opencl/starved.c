// Works the same table out anew before every launch. The twin does that once.
#include "device.h"

enum { kSteps = 40 };

static volatile uint64_t seed = 1;

static uint64_t make_table(void) {
  uint64_t table = seed;
  STIR(table, 8000000);  // planted
  return table;
}

int main(int argc, char** argv) {
  uint64_t table = make_table();
  const struct Device device = open_device(8);
  for (int step = 0; step < kSteps; ++step) {
    if (!is_fixed(argc, argv)) table = make_table();
    set_rounds(&device, 2000000 + (cl_long)(table % 2));
    CHECK(launch(&device));
    CHECK(clFlush(device.queue));
  }
  return finish(first_number(&device));
}
