// Says things through the API that a view could misread.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wavelens/wavelens.h>

static void touch(long pages) {
  volatile char* memory = malloc(pages * 4096);
  for (long i = 0; i < pages; i += 1) memory[i * 4096] = 1;
}

int main(int argc, char** argv) {
  const char* what = argc > 1 ? argv[1] : "";
  if (strcmp(what, "region") == 0) {
    touch(400);
    wavelens_region_begin("step");
    touch(400);
    wavelens_region_end();
  } else if (strcmp(what, "pause") == 0) {
    wavelens_pause();
    touch(400);
    wavelens_resume();
    touch(400);
  } else if (strcmp(what, "counters") == 0) {
    wavelens_counter("loss_total", 9);
    wavelens_counter("rss_bytes", 5);
    wavelens_counter("gradient", NAN);
    usleep(200000);
    wavelens_counter("loss_total", 3);
  } else {
    const int are_distinct = strcmp(what, "distinct") == 0;
    for (long i = 0; i < atol(argv[2]); ++i) {
      char name[32] = "same";
      if (are_distinct) snprintf(name, sizeof name, "request %ld", i);
      wavelens_region_begin(name);
      wavelens_region_end();
    }
  }
}
