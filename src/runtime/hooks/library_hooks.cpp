// Notices when a GPU runtime's loader comes into the process, and hands it to its probe. No variable makes
// these loaders load one, and a hook on their own functions would miss a program that uses dlsym.

#include <dlfcn.h>
#include <fcntl.h>

#include <string_view>

#include "runtime/libc.hpp"
#include "runtime/loader.hpp"
#include "runtime/process.hpp"

namespace wavelens::runtime {
namespace {

struct WatchedLibrary {
  std::string_view prefix;  // a wheel's copy has a hash after it
  std::string_view probe;
  const char* entry = "wavelens_attach";
};

constexpr WatchedLibrary kWatched[] = {
    {"libOpenCL", "libwavelens_opencl.so"},
    {"libze_loader", "libwavelens_level_zero.so"},
    {"libze_tracing_layer", "libwavelens_level_zero.so", "wavelens_attach_layer"}};

size_t start_of_file_name(const char* path) {
  size_t start = 0;
  for (size_t i = 0; path[i] != 0; ++i) start = path[i] == '/' ? i + 1 : start;
  return start;
}

// Probes lie beside the runtime, which is preloaded through a link if its path would not do in LD_PRELOAD.
[[gnu::noinline]] void* open_probe(std::string_view name) {
  const char* runtime = process.settings.library_path;
  char path[PATH_MAX] = {};
  if (raw_syscall(SYS_readlinkat, AT_FDCWD, runtime, path, sizeof path - 1) < 0 || path[0] != '/')
    std::memcpy(path, runtime, sizeof path);
  const size_t start = start_of_file_name(path);
  if (start + name.size() >= sizeof path) return nullptr;
  std::memcpy(path + start, name.data(), name.size() + 1);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void hand_over(const WatchedLibrary& library, const void* code) {
  const int saved_errno = errno;
  void* probe = open_probe(library.probe);
  if (void* attach = probe == nullptr ? nullptr : dlsym(probe, library.entry))
    reinterpret_cast<void (*)(const void*)>(attach)(code);
  dlerror();
  errno = saved_errno;
}

void notice_library(const void* code) {
  if (!process.is_recording || process.settings.session.gpu == ring::GpuMode::kOff) return;
  LoadedObject object;
  if (!find_loaded_object(reinterpret_cast<uint64_t>(code), object) || object.name == nullptr) return;
  const std::string_view name = object.name + start_of_file_name(object.name);
  for (const WatchedLibrary& library : kWatched) {
    if (name.starts_with(library.prefix)) hand_over(library, code);
  }
}

}  // namespace
}  // namespace wavelens::runtime

// glibc's start-up code in every library calls this, if anything defines it, once the library is relocated
// and before its constructors run. It is meant for gprof, whose own definition in an executable comes first.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
WAVELENS_HOOK void __gmon_start__() {
  wavelens::runtime::notice_library(__builtin_return_address(0));
}
