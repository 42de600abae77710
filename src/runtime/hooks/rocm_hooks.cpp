// The two calls by which rocprofiler-sdk comes to start, handed to the ROCm probe so that it can join as a
// tool. The variables that are meant for this make ROCm abort any process that inherits them and cannot load
// the tool or the SDK, as in a container.

#include <dlfcn.h>

#include <initializer_list>

#include "runtime/hooks/next_for_caller.hpp"
#include "runtime/libc.hpp"
#include "runtime/probe_loading.hpp"

namespace wavelens::runtime {
namespace {

using OfferTables = int (*)(const char*, void*, uint32_t, void**, uint64_t, void*);
using ForceTool = int (*)(void*);

constexpr int kFailed = 1;  // "no tools" from rocprofiler-register, and "error" from the SDK

// After a tail call, the caller is not the library that was linked with the function.
void* find_next(const void* caller, const char* name, std::initializer_list<const char*> libraries) {
  const int saved_errno = errno;
  void* function = next_for_caller(caller, name);
  for (const char* library : libraries) {
    if (void* handle = function == nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
      function = dlsym(handle, name);
      dlclose(handle);
    }
  }
  dlerror();
  errno = saved_errno;
  return function;
}

template <class Function, class... Arguments>
int pass_on(void* function, const char* entry, Arguments... arguments) {
  if (function == nullptr) return kFailed;
  const auto next = reinterpret_cast<Function>(function);
  const auto wrapper =
      reinterpret_cast<int (*)(Function, Arguments...)>(find_in_gpu_probe("libwavelens_rocm.so", entry));
  return wrapper == nullptr ? next(arguments...) : wrapper(next, arguments...);
}

}  // namespace
}  // namespace wavelens::runtime

WAVELENS_HOOK int rocprofiler_register_library_api_table(const char* name, void* import, uint32_t version,
                                                         void** tables, uint64_t count, void* identifier) {
  using namespace wavelens::runtime;
  void* next = find_next(__builtin_return_address(0), __func__, {"librocprofiler-register.so.0"});
  return pass_on<OfferTables>(next, "wavelens_offer_tables", name, import, version, tables, count,
                              identifier);
}

WAVELENS_HOOK int rocprofiler_force_configure(void* configure) {
  using namespace wavelens::runtime;
  void* next = find_next(__builtin_return_address(0), __func__,
                         {"librocprofiler-sdk.so.1", "librocprofiler-sdk.so.0"});
  return pass_on<ForceTool>(next, "wavelens_force_tool", configure);
}
