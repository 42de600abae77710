// Works under 10,000 frames, and under frames of a megabyte.
#include "hazard.h"

WORK(under_deep_stack)
WORK(under_large_frames)

FRAME void recurse(int depth) {
  if (depth > 1) recurse(depth - 1);
  if (depth == 1) under_deep_stack();
}

FRAME void large_frame(int depth) {
  volatile char frame[1 << 20];
  frame[0] = 0;
  if (depth > 1) large_frame(depth - 1);
  if (depth == 1) under_large_frames();
  CHECK(frame[0] == 0);
}

int main(void) {
  large_frame(5);
  recurse(10000);
}
