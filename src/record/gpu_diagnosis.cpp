#include "record/gpu_diagnosis.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "probes/cuda/cupti_search.hpp"
#include "record/installation.hpp"
#include "record/monitor/device_library.hpp"

namespace wavelens::record {
namespace {

using State = Check::State;

// Its path, or nothing.
std::string load(const std::string& name) {
  void* library = dlopen(name.c_str(), RTLD_LAZY);
  const link_map* loaded = nullptr;
  return library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
}

Check check_cuda() {
  const cuda::Driver driver = cuda::open_driver();
  if (driver.code == nullptr) {
    return {
        "CUDA", State::kAbsent, "no NVIDIA driver (libcuda.so.1)",
        "If this machine has an NVIDIA GPU, install its driver; start a container with --gpus all or --nv."};
  }
  const std::string found = fmt::format("driver for CUDA {}.{}", driver.major_version, driver.minor_version);
  if (probe_library("cuda").empty()) {
    return {"CUDA", State::kLimited, found + ", but this wavelens was built without its CUDA probe",
            "Build again with CUDA_HOME set to a toolkit that has cupti.h."};
  }
  void* cupti = cuda::CuptiSearch(driver.major_version).open();
  const link_map* loaded = nullptr;
  if (cupti == nullptr || dlinfo(cupti, RTLD_DI_LINKMAP, &loaded) != 0) {
    return {"CUDA", State::kLimited,
            found + ", but no CUPTI: only programs that bring their own, as PyTorch does, are traced",
            cuda::kCuptiRemedy};
  }
  return {"CUDA", State::kOk, fmt::format("{}, with {}", found, loaded->l_name)};
}

// It is not loaded: that alone starts it.
std::string find_rocprofiler() {
  for (const char* name : {"librocprofiler-sdk.so.1", "librocprofiler-sdk.so.0"}) {
    const auto installed = rocm_library_paths(name);
    for (const std::string& path : {installed[1], installed[2], std::string("/usr/lib64/") + name,
                                    std::string("/usr/lib/x86_64-linux-gnu/") + name}) {
      if (access(path.c_str(), R_OK) == 0) return path;
    }
  }
  return "";
}

Check check_rocm() {
  if (access("/dev/kfd", F_OK) != 0) {
    return {"ROCm", State::kAbsent, "no AMD driver (/dev/kfd)",
            "If this machine has an AMD GPU, load amdgpu; give a container /dev/kfd and /dev/dri."};
  }
  if (access("/dev/kfd", R_OK | W_OK) != 0)
    return {"ROCm", State::kLimited, "you may not open /dev/kfd", "Join the groups render and video."};
  if (probe_library("rocm").empty()) {
    return {"ROCm", State::kLimited, "this wavelens was built without its ROCm probe",
            "Build again with -DWAVELENS_ROCM=ON."};
  }
  const std::string sdk = find_rocprofiler();
  if (sdk.empty()) {
    return {"ROCm", State::kLimited, "no rocprofiler-sdk: only programs that bring their own are traced",
            "Install ROCm's rocprofiler-sdk, or set ROCM_PATH."};
  }
  return {"ROCm", State::kOk, "with " + sdk};
}

Check check_loader(const std::string& subject, const char* probe, const char* loader, const char* package) {
  const std::string path = load(loader);
  if (path.empty()) {
    return {subject, State::kAbsent, fmt::format("no loader ({})", loader),
            fmt::format("Programs that use {} need one: install {}.", subject, package)};
  }
  if (probe_library(probe).empty()) {
    return {subject, State::kLimited, fmt::format("this wavelens was built without its {} probe", subject),
            fmt::format("Build again with {}'s headers installed.", subject)};
  }
  return {subject, State::kOk, "through " + path};
}

Check check_device_counters() {
  const struct {
    const char* name;
    const char* driver_node;
    std::unique_ptr<DeviceLibrary> (*open)();
  } vendors[] = {{"NVML", "/dev/nvidiactl", open_nvml}, {"AMD SMI", "/dev/kfd", open_amd_smi}};
  std::string found;
  for (const auto& vendor : vendors) {
    try {
      vendor.open();
      found += (found.empty() ? "from " : " and ") + std::string(vendor.name);
    } catch (const Error& error) {
      if (access(vendor.driver_node, F_OK) == 0)
        return {"GPU counters", State::kLimited, error.what(), error.remedy()};
    }
  }
  if (!found.empty()) return {"GPU counters", State::kOk, found};
  return {"GPU counters", State::kAbsent, "neither NVML nor AMD SMI starts",
          "They come with NVIDIA's driver and with ROCm."};
}

}  // namespace

std::vector<Check> diagnose_gpus() {
  return {check_cuda(), check_rocm(),
          check_loader("OpenCL", "opencl", "libOpenCL.so.1", "ocl-icd-libopencl1"),
          check_loader("Level Zero", "level_zero", "libze_loader.so.1", "libze1"), check_device_counters()};
}

}  // namespace wavelens::record
