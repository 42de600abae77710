// Uses the C API.
#include "planted.h"

#include <wavelens/wavelens.h>

FRAME void* worker(void* unused) {
  wavelens_thread_name("a name longer than the kernel keeps");
  wavelens_region_begin("left open by its thread");
  sleep_ms(20);
  return unused;
}

FRAME void everything(void) {
  errno = EDOM;
  const int64_t begun = now_ns();
  wavelens_region_begin("outer");
  for (int i = 0; i < 3; ++i) {
    char name[16];
    snprintf(name, sizeof name, "step %d", i);
    wavelens_region_begin(name);
    memset(name, '?', sizeof name);
    wavelens_counter("progress", i + 0.5);
    sleep_ms(30);
    wavelens_region_end();
  }
  wavelens_mark("it's \"done\"");
  wavelens_region_end();
  CHECK(errno == EDOM);
  printf("outer %ld\nactive %d\n", (long)(now_ns() - begun), wavelens_is_active());
  join(start(worker, NULL));
  sleep_ms(300);
}

FRAME void unbalanced(void) {
  static char long_name[5000];
  wavelens_region_end();
  wavelens_region_begin(memset(long_name, 'x', sizeof long_name - 1));
  wavelens_region_end();
  wavelens_region_begin(NULL);
  wavelens_region_end();
  wavelens_region_begin("open at exit");
  if (fork() == 0) {
    wavelens_region_end();
    wavelens_region_begin("in child");
    exit(0);
  }
  wait(NULL);
  sleep_ms(50);
}

FRAME void killed(void) {
  wavelens_region_begin("outer");
  wavelens_region_begin("inner");
  sleep_ms(50);
  raise(SIGKILL);
}

FRAME void many(void) {
  for (int i = 0; i < 300000; ++i) {
    wavelens_region_begin(i % 3 == 0 ? "third" : "the rest of them");
    wavelens_region_end();
  }
}

FRAME void recorded_work(void) {
  burn_ms(100);
}

FRAME void hidden_work(void) {
  wavelens_region_begin("hidden");
  wavelens_mark("hidden");
  burn_ms(100);
  wavelens_region_end();
}

FRAME void pausing(void) {
  wavelens_region_begin("across the pause");
  recorded_work();
  wavelens_pause();
  hidden_work();
  wavelens_region_end();
  wavelens_resume();
  recorded_work();
}

FRAME void* ends_inside(void* unused) {
  wavelens_region_begin("chosen");
  recorded_work();
  return unused;
}

FRAME void choosing(void) {
  hidden_work();
  wavelens_region_begin("chosen");
  wavelens_region_begin("chosen");
  wavelens_region_end();
  recorded_work();
  wavelens_region_end();
  hidden_work();
  join(start(ends_inside, NULL));
  hidden_work();
}

int main(int argc, char** argv) {
  CASE(everything);
  CASE(unbalanced);
  CASE(killed);
  CASE(many);
  CASE(pausing);
  CASE(choosing);
}
