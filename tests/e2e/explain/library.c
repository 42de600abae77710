// What a script calls: serial work, and an OpenMP loop whose second half may be the heavier.
#include <stdint.h>

__attribute__((noinline)) static uint64_t stir(long rounds) {
  uint64_t value = 1;
  for (long round = 0; round < rounds; ++round) value = (value ^ (value >> 31)) * 0x9E3779B97F4A7C15u + 1;
  return value;
}

int choose_alone(int rounds) {
  uint64_t value = 1;
  for (int round = 0; round < rounds; ++round) value = (value ^ (value >> 29)) * 0x9E3779B97F4A7C15u + 1;
  return (int)value;
}

int score_together(int first_half, int second_half) {
  uint64_t sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
  for (int half = 0; half < 2; ++half) sum += stir(half == 0 ? first_half : second_half);
  return (int)sum;
}
