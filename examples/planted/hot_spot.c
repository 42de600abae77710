// Counts the different keys by comparing each with all before it. The twin marks them in a table.
#include "planted.h"

enum { kKeys = 50000, kRange = 1 << 20 };

static uint32_t keys[kKeys];

static void make_keys(void) {
  uint64_t state = 1;
  for (int i = 0; i < kKeys; ++i) {
    STIR(state, 1000);
    keys[i] = (state >> 32) % kRange;
  }
}

static int count_by_searching(void) {
  int count = 0;
  for (int i = 0; i < kKeys; ++i) {
    int at = 0;
    while (keys[at] != keys[i]) ++at;  // planted
    count += at == i;
  }
  return count;
}

static int count_by_marking(void) {
  static char is_seen[kRange];
  int count = 0;
  for (int i = 0; i < kKeys; ++i) {
    count += !is_seen[keys[i]];
    is_seen[keys[i]] = 1;
  }
  return count;
}

int main(int argc, char** argv) {
  make_keys();
  return finish(is_fixed(argc, argv) ? count_by_marking() : count_by_searching());
}
