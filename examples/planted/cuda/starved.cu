// Works the same table out anew before every launch. The twin does that once.
#include "device.cuh"

volatile uint64_t seed = 1;

uint64_t make_table() {
  uint64_t table = seed;
  STIR(table, 4000000);  // planted
  return table;
}

int main(int argc, char** argv) {
  uint64_t table = make_table();
  const Stopwatch stopwatch;
  for (int step = 0; step < 150; ++step) {
    if (!is_fixed(argc, argv)) table = make_table();
    work_for<<<kOneWave, kThreads>>>(2 * kMillisecond + table % 2);
  }
}
