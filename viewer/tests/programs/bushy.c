// Allocates once on each of 16,384 call paths, and once more below one of them.
#include <stdlib.h>

#define FRAME __attribute__((noinline))

static void* volatile kept;

static void left(int depth);
static void right(int depth);

FRAME static void rarely(void) {
  kept = malloc(1);
}

FRAME static void fork_path(int depth) {
  if (depth == 0) {
    static int count;
    kept = malloc(1);
    if (++count == 9999) rarely();
    return;
  }
  left(depth - 1);
  right(depth - 1);
}

FRAME static void left(int depth) {
  fork_path(depth);
}

FRAME static void right(int depth) {
  fork_path(depth);
  kept = NULL;
}

int main(void) {
  fork_path(14);
}
