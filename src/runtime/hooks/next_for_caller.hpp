#pragma once

#include <dlfcn.h>

namespace wavelens::runtime {

// The function that a hook stands in front of, or null. The caller's library may have been loaded privately,
// where RTLD_NEXT does not look.
inline void* next_for_caller(const void* caller, const char* name) {
  void* function = dlsym(RTLD_NEXT, name);
  Dl_info module{};
  if (function == nullptr && dladdr(caller, &module) != 0) {
    if (void* handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) {
      function = dlsym(handle, name);
      dlclose(handle);
    }
  }
  dlerror();
  return function;
}

}  // namespace wavelens::runtime
