// Notices when a GPU runtime's loader, MPI or OpenMP comes into the process, and hands it to its probe, as it
// hands every library to the tracer. No variable makes these load one. A hook on their own functions would
// miss a program that uses dlsym, and would be seen by one that tests whether they are there.

#include <dlfcn.h>

#include <string_view>

#include "runtime/dynamic_section.hpp"
#include "runtime/libc.hpp"
#include "runtime/loader.hpp"
#include "runtime/preloaded_probes.hpp"
#include "runtime/probe_loading.hpp"
#include "runtime/process.hpp"
#include "runtime/trace_host.hpp"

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

void hand_over(void* attach, const void* code) {
  if (attach == nullptr) return;
  const int saved_errno = errno;
  reinterpret_cast<void (*)(const void*)>(attach)(code);
  dlerror();
  errno = saved_errno;
}

// An MPI library goes by many names. Once there is one, any later library may call it.
void notice_mpi(const LoadedObject& object, const void* code) {
  if (mpi_probe == nullptr &&
      DynamicObject{object.bias, object.name, object.segments}.find("MPI_Init") != nullptr)
    mpi_probe = find_in_probe("libwavelens_mpi.so", "wavelens_attach");
  hand_over(mpi_probe, code);
}

// Once there is an OpenMP runtime, any later library may call it. LLVM's and Intel's have this function too.
void notice_openmp(const LoadedObject& object, const void* code) {
  static constinit std::atomic<void*> probe = nullptr;
  if (probe == nullptr &&
      DynamicObject{object.bias, object.name, object.segments}.find("GOMP_parallel") != nullptr)
    probe = find_in_probe("libwavelens_openmp.so", "wavelens_attach");
  hand_over(probe, code);
}

void notice_library(const void* code) {
  LoadedObject object;
  if (!process.is_recording || !find_loaded_object(reinterpret_cast<uint64_t>(code), object) ||
      object.name == nullptr)
    return;
  if (tracer != nullptr) tracer->notice(object);
  const std::string_view name = file_name_of(object.name);
  for (const WatchedLibrary& library : kWatched) {
    if (name.starts_with(library.prefix)) hand_over(find_in_gpu_probe(library.probe, library.entry), code);
  }
  // CUDA's runtime takes the driver's entry points before the driver would load a probe.
  if ((process.settings.session.catching & ring::kDumpsWaves) != 0 && name.starts_with("libcuda.so"))
    hand_over(find_in_gpu_probe("libwavelens_cuda.so", "wavelens_attach"), code);
  if (process.settings.session.has_mpi != 0) notice_mpi(object, code);
  if (process.settings.session.has_openmp != 0) notice_openmp(object, code);
}

}  // namespace
}  // namespace wavelens::runtime

// glibc's start-up code in every library calls this, if anything defines it, once the library is relocated
// and before its constructors run. It is meant for gprof, whose own definition in an executable comes first.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
WAVELENS_HOOK void __gmon_start__() {
  wavelens::runtime::notice_library(__builtin_return_address(0));
}
