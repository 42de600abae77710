// What a call of CUDA's runtime or driver does, by its name. It needs none of CUDA's headers.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace wavelens::cuda {

enum class Role : uint8_t {
  kUnwanted,
  kDetail,  // recorded only on request: PyTorch makes dozens of them for each launch
  kKernelLaunch,
  kGraphLaunch,
  kTransfer,
  kWait,
  // The rest are rare, and are followed even in a long pause.
  kManagement,
  kCaptureBegin,
  kCaptureEnd,
  kManagedAllocation,
  kProfilerStart,
  kProfilerStop,
};

constexpr Role role_of(std::string_view name) {
  const auto has_any = [name](std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) {  // NOLINT(readability-use-anyofallof): keeps the header light
      if (name.find(part) != std::string_view::npos) return true;
    }
    return false;
  };
  if (has_any({"Node", "Get", "Set"})) return Role::kDetail;
  if (has_any({"GraphLaunch"})) return Role::kGraphLaunch;
  if (has_any({"LaunchHostFunc"})) return Role::kManagement;
  if (has_any({"Launch"})) return Role::kKernelLaunch;
  if (has_any({"Memcpy", "Memset", "Prefetch"})) return Role::kTransfer;
  if (has_any({"Synchronize"})) return Role::kWait;
  if (has_any({"llocManaged"})) return Role::kManagedAllocation;
  if (has_any({"BeginCapture"})) return Role::kCaptureBegin;
  if (has_any({"EndCapture"})) return Role::kCaptureEnd;
  if (name == "cuProfilerStart") return Role::kProfilerStart;
  if (name == "cuProfilerStop") return Role::kProfilerStop;
  return has_any({"Malloc", "MemAlloc", "HostAlloc", "cudaFree", "MemFree", "HostRegister", "HostUnregister",
                  "MemCreate", "MemRelease", "MemMap", "MemUnmap", "ArrayCreate", "Array3DCreate",
                  "ArrayDestroy", "StreamWait", "GraphInstantiate", "GraphExecUpdate"})
             ? Role::kManagement
             : Role::kDetail;
}

}  // namespace wavelens::cuda
