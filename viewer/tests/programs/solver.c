// Three threads take twenty steps each: two stages that share a function, and a lock that all want.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <wavelens/wavelens.h>

#define FRAME __attribute__((noinline))

static pthread_mutex_t totals_lock = PTHREAD_MUTEX_INITIALIZER;
static void* volatile kept;

FRAME static void multiply(int rounds) {
  volatile double product = 1;
  for (int i = 0; i < rounds; ++i) product = product * 1.0000001;
}

FRAME static void assemble(void) {
  wavelens_region_begin("assemble");
  kept = malloc(1 << 16);
  multiply(1000000);
  wavelens_region_end();
}

FRAME static void solve(void) {
  wavelens_region_begin("solve");
  multiply(3000000);
  for (volatile int i = 0; i < 2000000; ++i) continue;
  wavelens_region_end();
}

FRAME static void publish(void) {
  pthread_mutex_lock(&totals_lock);
  usleep(8000);
  pthread_mutex_unlock(&totals_lock);
}

FRAME static void* work(void* name) {
  wavelens_thread_name(name);
  for (int step = 0; step < 20; ++step) {
    wavelens_region_begin("step");
    assemble();
    solve();
    publish();
    wavelens_region_end();
    wavelens_counter("residual", 1.0 / (step + 1));
  }
  return NULL;
}

int main(void) {
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, work, "left");
  pthread_create(&threads[1], NULL, work, "right");
  work("middle");
  wavelens_mark("done");
  for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
}
