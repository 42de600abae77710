// A large process forks one child after another. The children write its memory, or with an argument it does.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kBytes = 100 << 20 };

__attribute__((noinline)) static void fill(volatile char* memory) {
  for (int at = 0; at < kBytes; at += 64) memory[at] = 1;
}

int main(int argc, char** argv) {
  (void)argv;
  const int is_for_parent = argc > 1;
  char* memory = malloc(kBytes);
  fill(memory);
  for (int turn = 0; turn < 10; ++turn) {
    if (fork() == 0) {
      if (!is_for_parent) fill(memory);
      _exit(0);
    }
    wait(NULL);
    if (is_for_parent) fill(memory);
  }
  free(memory);
  return 0;
}
