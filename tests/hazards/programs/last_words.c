// Works, and then causes every kind of event in a function that takes next to no time.
#include "hazard.h"

FRAME void work(void) {
  spin(360);
}

FRAME void last_words(void) {
  enum { kSize = 1 << 18 };
  char* volatile block = malloc(kSize);
  for (int i = 0; i < kSize; i += 4096) block[i] = 1;
  CHECK(write(1, "done\n", 5) == 5);
}

int main(void) {
  work();
  last_words();
  _exit(0);
}
