// Loads, runs and unloads two libraries in turn, on several threads.
#include "hazard.h"

#include <dlfcn.h>

#ifndef CHURN_MS
#define CHURN_MS kWork
#endif

static char** paths;

typedef void Enter(int rounds);

FRAME void use_first(Enter* enter) {
  enter(10);
}
FRAME void use_second(Enter* enter) {
  enter(10);
}

FRAME void* churn(void* unused) {
  int which = 0;
  FOR_MS(CHURN_MS) {
    void* library = dlopen(paths[which], RTLD_NOW);
    CHECK(library != NULL);
    (which == 0 ? use_first : use_second)((Enter*)dlsym(library, "enter"));
    CHECK(dlclose(library) == 0);
    which = !which;
  }
  return unused;
}

int main(int, char** argv) {
  paths = argv + 1;
  churn(NULL);  // alone, where each library is sure to take the other's address
  const pthread_t threads[] = {start(churn, NULL), start(churn, NULL), start(churn, NULL)};
  for (int i = 0; i < 3; ++i) join(threads[i]);
}
