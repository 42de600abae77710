// The two ways in. A loader that supports layers loads this library as one, named by OPENCL_LAYERS. For any
// other, the hooks go into each driver's own dispatch table as the loader opens the driver.

#include <dlfcn.h>

#include <cstddef>

#include "probes/gpu/containers.hpp"
#include "probes/gpu/loaded_code.hpp"
#include "probes/gpu/measurements.hpp"
#include "probes/opencl/commands.hpp"

namespace wavelens::opencl {
namespace {

constexpr size_t kEntries = sizeof(cl_icd_dispatch) / sizeof(void*);

struct PatchedDriver {
  const cl_icd_dispatch* table;
  cl_icd_dispatch original;
};

pthread_mutex_t entry_lock = PTHREAD_MUTEX_INITIALIZER;
std::atomic<bool> is_started;
cl_icd_dispatch hooks;
cl_icd_dispatch below_layer;
PatchedDriver patched[16];
std::atomic<size_t> patched_count;
const void* loaders[2];  // an address in each

void** entries_of(const cl_icd_dispatch& table) {
  return reinterpret_cast<void**>(const_cast<cl_icd_dispatch*>(&table));
}

const cl_icd_dispatch* table_of(const void* object) {
  return *static_cast<const cl_icd_dispatch* const*>(object);
}

const PatchedDriver* patched_driver_of(const void* object) {
  for (const PatchedDriver& driver : std::span(patched, object == nullptr ? 0 : patched_count.load())) {
    if (driver.table == table_of(object)) return &driver;
  }
  return nullptr;
}

void before_fork() {
  pthread_mutex_lock(&entry_lock);
  pthread_mutex_lock(&objects_lock);
}

void after_fork() {
  pthread_mutex_unlock(&objects_lock);
  pthread_mutex_unlock(&entry_lock);
}

void restart_in_child() {
  after_fork();
  forget_commands();
  is_started = false;
}

// Under entry_lock. False if this process is not being recorded.
bool prepare() {
  if (hooks.clFinish != nullptr) return true;
  if (!tracer.connect()) return false;
  for (const auto add : {add_plain_hooks, add_queue_hooks, add_wait_hooks, add_kernel_hooks, add_memory_hooks,
                         add_transfer_hooks, add_gate_hooks}) {
    add(hooks);
  }
  pthread_atfork(before_fork, after_fork, restart_in_child);
  return true;
}

void note_loader(const void* code) {
  loaders[loaders[0] == nullptr ? 0 : 1] = code;
}

// A driver's table ends with the last function of its version of OpenCL.
size_t entry_count(cl_platform_id platform) {
  char text[256] = {};
  table_of(platform)->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof text - 1, text, nullptr);
  const std::string_view version = text;
  const size_t end = version < "OpenCL 1.1"   ? offsetof(cl_icd_dispatch, clSetEventCallback)
                     : version < "OpenCL 1.2" ? offsetof(cl_icd_dispatch, clCreateSubDevices)
                     : version < "OpenCL 2.0" ? offsetof(cl_icd_dispatch, clCreateFromGLTexture)
                     : version < "OpenCL 2.1" ? offsetof(cl_icd_dispatch, clGetKernelSubGroupInfoKHR)
                     : version < "OpenCL 2.2" ? offsetof(cl_icd_dispatch, clSetProgramReleaseCallback)
                     : version < "OpenCL 3.0" ? offsetof(cl_icd_dispatch, clCreateBufferWithProperties)
                                              : sizeof(cl_icd_dispatch);
  return end / sizeof(void*);
}

bool patch_platform(cl_platform_id platform, size_t count) {
  if (patched_driver_of(platform) != nullptr) return true;
  if (patched_count == std::size(patched)) return false;
  PatchedDriver& driver = patched[patched_count];
  driver.table = table_of(platform);
  void** entries = entries_of(*driver.table);
  std::copy_n(entries, count, entries_of(driver.original));
  ++patched_count;
  for (size_t i = 0; i < count; ++i) {
    void* hook = entries_of(hooks)[i];
    if (hook != nullptr && entries[i] != nullptr && !gpu::overwrite(&entries[i], hook)) return false;
  }
  return true;
}

// Asks the driver for its platforms, as the loader is about to.
void patch_driver(void* (*find_extension)(const char*)) {
  const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find_extension("clIcdGetPlatformIDsKHR"));
  cl_platform_id platforms[std::size(patched)] = {};
  cl_uint count = 0;
  if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS || count == 0) return;
  count = std::min<cl_uint>(count, std::size(platforms));
  if (list(count, platforms, nullptr) != CL_SUCCESS) return;
  gpu::keep_loaded(reinterpret_cast<const void*>(find_extension));
  for (cl_platform_id platform : std::span(platforms, count)) {
    const size_t entries = entry_count(platform);
    const gpu::Locked locked(tracer, entry_lock);
    if (patch_platform(platform, entries)) continue;
    tracer.report_loss("an OpenCL driver was not recorded, because its dispatch table could not be changed",
                       "Use an OpenCL loader that supports layers, such as ocl-icd 2.3 or later.");
  }
}

// In place of dlsym, in a loader with no layers. This is the first thing that any loader asks of a driver.
void* find_in_driver(void* driver, const char* name) {
  void* function = dlsym(driver, name);
  if (function == nullptr || std::string_view(name) != "clGetExtensionFunctionAddress") return function;
  patch_driver(reinterpret_cast<void* (*)(const char*)>(function));
  return dlsym(driver, name);  // for the state of dlerror
}

bool will_load_our_layer(const void* loader) {
  const char* layers = std::getenv("OPENCL_LAYERS");
  return layers != nullptr && std::strstr(layers, "libwavelens_opencl") != nullptr &&
         gpu::has_constant(loader, "OPENCL_LAYERS");
}

void attach(const void* loader) {
  pthread_mutex_lock(&entry_lock);
  const bool is_needed = !will_load_our_layer(loader) && prepare();
  if (is_needed) note_loader(loader);
  pthread_mutex_unlock(&entry_lock);
  if (!is_needed || gpu::redirect_import(loader, "dlsym", reinterpret_cast<void*>(find_in_driver))) return;
  tracer.report_loss("OpenCL was not recorded, because the program's libOpenCL is not a loader of drivers",
                     "Link the program to an ICD loader, such as ocl-icd.");
}

// A second loader in the process shares the functions below the first, which dispatch by their arguments.
const cl_icd_dispatch* make_layer(const cl_icd_dispatch& target, size_t count, const void* loader) {
  cl_icd_dispatch* layer = gpu::make_copy(cl_icd_dispatch{});
  if (layer == nullptr) return &target;
  std::copy_n(entries_of(target), count, entries_of(*layer));
  gpu::keep_loaded(loader);
  pthread_mutex_lock(&entry_lock);
  if (prepare()) {
    note_loader(loader);
    for (size_t i = 0; i < count; ++i) {
      void*& below = entries_of(below_layer)[i];
      if (below == nullptr) below = entries_of(target)[i];
      if (below != nullptr && entries_of(hooks)[i] != nullptr) entries_of(*layer)[i] = entries_of(hooks)[i];
    }
  }
  pthread_mutex_unlock(&entry_lock);
  return layer;
}

}  // namespace

// Where a driver is patched, the layer too goes straight to its original functions, so that a call is
// recorded once.
const cl_icd_dispatch& next(const void* object) {
  if (const PatchedDriver* driver = patched_driver_of(object)) return driver->original;
  return below_layer.clFinish != nullptr ? below_layer : patched[0].original;
}

void ensure_started() {
  if (is_started.load(std::memory_order_acquire)) return;
  const gpu::Locked locked(tracer, entry_lock);
  if (is_started) return;
  start_collecting();
  tracer.start({nullptr, collect, nullptr, {loaders[0], loaders[1]}});
  gpu::refuse_detail(tracer, "OpenCL gives no view inside its kernels",
                     "Run them through CUDA, HIP or Level Zero. Their times are still recorded.");
  is_started = true;
}

}  // namespace wavelens::opencl

#pragma GCC visibility push(default)
extern "C" {

// From the runtime, before the loader's constructors run.
void wavelens_attach(const void* loader) {
  wavelens::opencl::attach(loader);
}

cl_int clGetLayerInfo(cl_uint name, size_t size, void* value, size_t* size_out) {
  constexpr cl_uint kApiVersion = 0x4240;  // CL_LAYER_API_VERSION
  constexpr cl_uint kVersion = 100;
  if (name != kApiVersion || (value != nullptr && size < sizeof kVersion)) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &kVersion, sizeof kVersion);
  if (size_out != nullptr) *size_out = sizeof kVersion;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_out,
                   const cl_icd_dispatch** layer_out) {
  if (target == nullptr || count_out == nullptr || layer_out == nullptr) return CL_INVALID_VALUE;
  const int saved_errno = errno;
  *count_out = std::min<cl_uint>(count, wavelens::opencl::kEntries);
  *layer_out = wavelens::opencl::make_layer(*target, *count_out, __builtin_return_address(0));
  errno = saved_errno;
  return CL_SUCCESS;
}

}  // extern "C"
#pragma GCC visibility pop
