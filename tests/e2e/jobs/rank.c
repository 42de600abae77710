// Works for 50 ms in a function that its rank chooses, and has a forked child work too.
// usage: rank NUMBER
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORKER(name)                                                  \
  __attribute__((noipa)) static void name(void) {                     \
    const clock_t end = clock() + CLOCKS_PER_SEC / 20;                \
    while (clock() < end) {                                           \
      for (volatile int round = 0; round < 100000; ++round) continue; \
    }                                                                 \
  }

WORKER(even_work)
WORKER(odd_work)
WORKER(loader_work)

int main(int count, char** words) {
  if (count != 2) return 2;
  if (fork() == 0) {
    loader_work();
    _exit(0);
  }
  atoi(words[1]) % 2 == 0 ? even_work() : odd_work();
  return wait(NULL) < 0;
}
