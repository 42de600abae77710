// Loads, uses and unloads each library that it is given, three times over.
#include <dlfcn.h>
#include <stdio.h>

void work(int count);

int main(int count, char** arguments) {
  work(100);
  for (int round = 0; round < 3; ++round) {
    for (int i = 1; i < count; ++i) {
      void* library = dlopen(arguments[i], RTLD_NOW);
      if (library == NULL) return puts(dlerror());
      ((void (*)(int))dlsym(library, "work"))(10 * i);
      dlclose(library);
    }
  }
}
