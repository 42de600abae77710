// Runs the plugin that is its first argument, after loading it twice and failing to load the second.
#include <dlfcn.h>
#include <stddef.h>

int main(int count, char** words) {
  dlclose(dlopen(words[1], RTLD_LAZY));
  void* plugin = dlopen(words[1], RTLD_LAZY);
  for (int i = 0; i < 100; ++i) {
    if (dlopen(words[2], RTLD_NOW) != NULL) return 1;
  }
  return ((int (*)(void))dlsym(plugin, "run"))();
}
