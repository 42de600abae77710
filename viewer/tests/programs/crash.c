// Takes three steps, and then stores through a bad pointer.
#include <wavelens/wavelens.h>

static volatile long sum;

__attribute__((noipa)) void solve(volatile long* out) {
  for (long i = 0; i < 20000000; ++i) sum += i;
  *out = sum;
}

int main(void) {
  for (int step = 0; step < 3; ++step) {
    wavelens_region_begin("<b>step");
    solve(&sum);
    wavelens_region_end();
  }
  wavelens_mark("last words");
  solve((long*)0x10);
  return 0;
}
