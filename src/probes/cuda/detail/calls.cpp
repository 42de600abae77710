#include "probes/cuda/detail/calls.hpp"

#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <cstring>
#include <initializer_list>

namespace wavelens::cuda {

constinit void* cupti_library = nullptr;
constinit void* driver_library = nullptr;

void use_libraries(void* cupti, void* driver) {
  cupti_library = cupti;
  driver_library = driver;
  const link_map* loaded = nullptr;
  const char* slash =
      dlinfo(cupti, RTLD_DI_LINKMAP, &loaded) == 0 ? std::strrchr(loaded->l_name, '/') : nullptr;
  if (slash == nullptr) return;
  for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"}) {
    char path[PATH_MAX];
    std::snprintf(path, sizeof path, "%.*s/%s", static_cast<int>(slash - loaded->l_name), loaded->l_name,
                  name);
    if (dlopen(name, RTLD_LAZY | RTLD_NOLOAD) == nullptr) dlopen(path, RTLD_LAZY);
  }
}

void* find_function(std::atomic<void*>& known, void* library, const char* name) {
  if (known == nullptr && library != nullptr) {
    known = dlsym(library, name);
    if (known == nullptr) dlerror();
  }
  return known;
}

const char* Outcome::error() const {
  const char* text = "an unknown error";
  if (is_missing) return "no such function";
  WAVELENS_CUPTI(cuptiGetResultString, result, &text);
  return text;
}

const char* Outcome::remedy() const {
  if (is_missing) return "Set WAVELENS_CUPTI to a CUPTI of CUDA 12.6 or later.";
  switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return "Run with CAP_SYS_ADMIN, or have the nvidia module loaded with "
             "NVreg_RestrictProfilingToAdminUsers=0.";
    case CUPTI_ERROR_HARDWARE_BUSY:
      return "One process at a time can measure a GPU: stop the others, such as DCGM (dcgmi profile "
             "--pause).";
    case CUPTI_ERROR_OUT_OF_MEMORY:
      return "Leave more memory free on the device and the host, or measure less often.";
    default:
      return "Run no other profiler on the GPU, and use a CUPTI that matches the driver. MPS, vGPU and "
             "confidential computing may forbid measuring.";
  }
}

InContext::InContext(CUcontext context) {
  const auto get = WAVELENS_FUNCTION(driver_library, cuCtxGetCurrent);
  const auto set = WAVELENS_FUNCTION(driver_library, cuCtxSetCurrent);
  is_changed_ = get != nullptr && set != nullptr && get(&former_) == CUDA_SUCCESS && former_ != context &&
                set(context) == CUDA_SUCCESS;
}

InContext::~InContext() {
  if (is_changed_) WAVELENS_FUNCTION(driver_library, cuCtxSetCurrent)(former_);
}

}  // namespace wavelens::cuda
