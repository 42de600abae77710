// Loads a library that no preloaded hook can reach, while other threads run. Only RUNPATH leads to it.
#include "hazard.h"
// After hazard.h, which asks for the GNU extensions.
#include <dlfcn.h>
#include <stdatomic.h>

static atomic_int is_loaded, started, traps;

WORK(in_thread)
WORK(in_masked_thread)

static void* keep_busy(void* is_masked) {
  if (is_masked) mask_all(SIG_BLOCK);
  ++started;
  while (!is_loaded) count_to(1000);
  CHECK(is_blocked(SIGTRAP) == !!is_masked && is_blocked(SIGURG) == !!is_masked);
  is_masked ? in_masked_thread() : in_thread();
  return NULL;
}

static void count_trap(int signal) {
  traps += signal == SIGTRAP;
}

// A library that leaves the signal alone leaves the program's own handler in place.
static void check_own_handler(void) {
  struct sigaction seen;
  CHECK(sigaction(SIGTRAP, NULL, &seen) == 0 && seen.sa_handler == count_trap);
  CHECK(sigaction(SIGURG, NULL, &seen) == 0 && seen.sa_handler == SIG_DFL);
  CHECK(raise(SIGTRAP) == 0 && traps == 1);
}

static void* load(const char* way, const char* name) {
  void* library =
      is(way, "dlmopen") ? dlmopen(LM_ID_NEWLM, name, RTLD_NOW) : dlopen(name, RTLD_NOW | RTLD_DEEPBIND);
  CHECK(library != NULL);
  return library;
}

int main(int count, char** words) {
  signal(SIGTRAP, count_trap);
  const pthread_t threads[] = {start(keep_busy, NULL), start(keep_busy, "masked")};
  while (started < 2) count_to(1000);
  if (count > 3) {
    load(words[1], "libm.so.6");
    check_own_handler();
  }
  void (*in_library)(void) = dlsym(load(words[1], words[2]), "in_library");
  is_loaded = 1;
  join(threads[0]);
  join(threads[1]);
  in_library();
  return 0;
}
