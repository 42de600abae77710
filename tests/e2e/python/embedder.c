// Loads the libpython named first only now, and runs the script named second.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char** words) {
  void* library = dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
  if (library == NULL) return puts(dlerror());
  int (*run)(int, char**) = NULL;
  *(void**)&run = dlsym(library, "Py_BytesMain");
  return run(count - 1, words + 1);
}
