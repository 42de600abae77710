#include "probes/rocm/detail/calls.hpp"

#include <dlfcn.h>

#include "probes/gpu/loaded_code.hpp"

namespace wavelens::rocm {

constinit DetailCalls services;

bool DetailCalls::load() {
  void* library = gpu::keep_loaded(reinterpret_cast<const void*>(sdk.flush_buffer));
  bool is_whole = library != nullptr;
#define WAVELENS_FIND(name)                                                                           \
  name = is_whole ? reinterpret_cast<decltype(name)>(dlsym(library, "rocprofiler_" #name)) : nullptr; \
  is_whole = (name) != nullptr;
  WAVELENS_SDK_DETAIL_FUNCTIONS(WAVELENS_FIND)
#undef WAVELENS_FIND
  dlerror();
  return is_whole;
}

const char* DetailCalls::words_for(rocprofiler_status_t status) const {
  const char* words = get_status_string(status);
  return words != nullptr ? words : "an unknown error";
}

}  // namespace wavelens::rocm
