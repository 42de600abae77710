// Opens a library lazily, then another runtime for all to see, and only then calls the first.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char** words) {
  if (count != 3) return 2;
  void* library = dlopen(words[1], RTLD_LAZY);
  if (library == NULL || dlopen(words[2], RTLD_LAZY | RTLD_GLOBAL) == NULL) return 1;
  printf("%ld\n", ((long (*)(void))dlsym(library, "sum"))());
  return 0;
}
