// HIP and HSA offer their tables to rocprofiler-register. Once ROCP_TOOL_LIBRARIES is set, that loads the
// SDK, and aborts the program if there is none, as in PyTorch's older wheels. So ROCPROFILER_REGISTER_LIBRARY
// names this library instead, which passes the tables on if it can.

#include <dlfcn.h>

#include <cerrno>
#include <climits>
#include <cstring>
#include <initializer_list>

#include "probes/gpu/tracer.hpp"

namespace wavelens::rocm {
namespace {

using SetTable = int (*)(const char*, uint64_t, uint64_t, void**, uint64_t);

constexpr int kOpenFlags = RTLD_LAZY | RTLD_GLOBAL;  // as rocprofiler-register's

// Only the SDK beside the caller is sure to be of the runtime's release. A wheel may keep just its soname.
void* open_sdk(const void* caller) {
  Dl_info info{};
  const char* slash = dladdr(caller, &info) != 0 ? std::strrchr(info.dli_fname, '/') : nullptr;
  const size_t length = slash == nullptr ? 0 : slash + 1 - info.dli_fname;
  for (const char* name : {"librocprofiler-sdk.so", "librocprofiler-sdk.so.1", "librocprofiler-sdk.so.0"}) {
    char path[PATH_MAX];
    if (slash == nullptr || length + std::strlen(name) >= sizeof path) break;
    std::memcpy(path, info.dli_fname, length);
    std::memcpy(path + length, name, std::strlen(name) + 1);
    if (void* library = dlopen(path, kOpenFlags)) return library;
  }
  return dlopen("librocprofiler-sdk.so", kOpenFlags);
}

SetTable find_sdk(const void* caller) {
  if (void* library = open_sdk(caller))
    return reinterpret_cast<SetTable>(dlsym(library, "rocprofiler_set_api_table"));
  static constinit gpu::Tracer tracer(ring::GpuSource::kRocm);
  static constinit std::atomic<bool> has_reported = false;
  if (!has_reported.exchange(true) && tracer.connect()) {
    tracer.report_loss(
        "ROCm was not recorded, because librocprofiler-sdk.so cannot be loaded",
        "Install rocprofiler-sdk of the program's release of ROCm, and put it in LD_LIBRARY_PATH.");
  }
  return nullptr;
}

}  // namespace
}  // namespace wavelens::rocm

extern "C" [[gnu::visibility("default")]] int rocprofiler_set_api_table(const char* name, uint64_t version,
                                                                        uint64_t instance, void** tables,
                                                                        uint64_t count) {
  const int saved_errno = errno;
  const auto set_table = wavelens::rocm::find_sdk(__builtin_return_address(0));
  dlerror();  // the program must not find the search's failures there
  errno = saved_errno;
  return set_table == nullptr ? 0 : set_table(name, version, instance, tables, count);
}
