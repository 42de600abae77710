// Allocates before main, on two threads and in a child. With an argument, it then overruns a block.
#include "hazard.h"

// The usual quarantine reuses no block, so most of the time would be page faults, which only ticks see.
const char* __asan_default_options(void) {
  return "quarantine_size_mb=1";
}

FRAME void allocate(void) {
  FOR_MS(kWork) {
    for (size_t size = 1; size < 20000; size += 97) {
      char* volatile block = malloc(size);
      block[size - 1] = 1;
      free(block);
    }
  }
}

__attribute__((constructor)) FRAME void before_main(void) {
  allocate();
}

FRAME void* in_thread(void* unused) {
  allocate();
  return unused;
}

FRAME void in_child(void) {
  allocate();
}

int main(int argc, char** argv) {
  const pthread_t thread = start(in_thread, NULL);
  join(thread);
  const pid_t child = fork();
  if (child == 0) {
    in_child();
    _exit(0);
  }
  await_success(child);
  if (argc > 1) ((volatile char*)malloc(1))[strlen(argv[1])] = 1;
}
