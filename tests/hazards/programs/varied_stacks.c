// Works on ever new call paths, which make a large recording.
#include "hazard.h"

FRAME void left(uint64_t turns, int depth);
FRAME void right(uint64_t turns, int depth);

INLINE void turn(uint64_t turns, int depth) {
  if (depth == 0) return count_to(50000);
  (turns >> 63 ? left : right)(turns * 6364136223846793005u + 1, depth - 1);
}

void left(uint64_t turns, int depth) {
  turn(turns, depth);
}
void right(uint64_t turns, int depth) {
  turn(turns, depth);
}

WORK(before_growth)

int main(void) {
  before_growth();
  usleep(1100000);  // outlasts the recorder's interval between writes
  uint64_t seed = 0;
  FOR_MS(3 * kWork) left(++seed, 300);
}
