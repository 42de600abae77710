// Calls that are only recorded.

#include <utility>

#include "probes/level_zero/probe.hpp"

namespace wavelens::level_zero {
namespace {

// clang-format off
constexpr const char* kWaits[] = {
    "zeCommandQueueSynchronize", "zeEventHostSynchronize", "zeFenceHostSynchronize",
    "zeCommandListHostSynchronize", "zeContextSystemBarrier"};

constexpr const char* kSubmitOrManage[] = {
    "zeCommandListAppendBarrier", "zeCommandListAppendMemoryRangesBarrier",
    "zeCommandListAppendMemoryPrefetch", "zeCommandListAppendMemAdvise",
    "zeCommandListAppendWaitOnEvents", "zeCommandListAppendSignalEvent",
    "zeCommandListAppendWriteGlobalTimestamp", "zeCommandListAppendQueryKernelTimestamps",
    "zeCommandListAppendGraphExt", "zeContextMakeMemoryResident", "zeContextEvictMemory",
    "zeVirtualMemMap", "zeVirtualMemUnmap", "zeMemOpenIpcHandle", "zeMemCloseIpcHandle"};

// Not zeInit: recording starts at the first call, and its exit handler must be younger than the drivers'.
constexpr const char* kOthers[] = {
    "zeDriverGet", "zeDriverGetApiVersion", "zeDriverGetProperties", "zeDriverGetIpcProperties",
    "zeDriverGetExtensionProperties", "zeDriverGetExtensionFunctionAddress", "zeDeviceGet",
    "zeDeviceGetSubDevices", "zeDeviceGetProperties", "zeDeviceGetComputeProperties",
    "zeDeviceGetModuleProperties", "zeDeviceGetCommandQueueGroupProperties",
    "zeDeviceGetMemoryProperties", "zeDeviceGetMemoryAccessProperties", "zeDeviceGetCacheProperties",
    "zeDeviceGetImageProperties", "zeDeviceGetExternalMemoryProperties", "zeDeviceGetP2PProperties",
    "zeDeviceCanAccessPeer", "zeDeviceGetStatus", "zeDeviceGetGlobalTimestamps", "zeContextGetStatus",
    "zeCommandQueueCreate", "zeCommandQueueDestroy", "zeCommandListClose", "zeEventPoolGetIpcHandle",
    "zeEventPoolOpenIpcHandle", "zeEventPoolCloseIpcHandle", "zeEventHostSignal", "zeEventQueryStatus",
    "zeFenceCreate", "zeFenceDestroy", "zeFenceQueryStatus", "zeFenceReset", "zeImageGetProperties",
    "zeMemGetAllocProperties", "zeMemGetAddressRange", "zeMemGetIpcHandle", "zeModuleDestroy",
    "zeModuleDynamicLink", "zeModuleBuildLogDestroy", "zeModuleBuildLogGetString",
    "zeModuleGetNativeBinary", "zeModuleGetGlobalPointer", "zeModuleGetKernelNames",
    "zeModuleGetProperties", "zeModuleGetFunctionPointer", "zeKernelSuggestGroupSize",
    "zeKernelSuggestMaxCooperativeGroupCount", "zeKernelSetArgumentValue", "zeKernelSetIndirectAccess",
    "zeKernelGetIndirectAccess", "zeKernelGetSourceAttributes", "zeKernelSetCacheConfig",
    "zeKernelGetProperties", "zeKernelGetName", "zeContextMakeImageResident", "zeContextEvictImage",
    "zeSamplerCreate", "zeSamplerDestroy", "zeVirtualMemReserve", "zeVirtualMemFree",
    "zeVirtualMemQueryPageSize", "zeVirtualMemSetAccessAttribute", "zeVirtualMemGetAccessAttribute"};
// clang-format on

template <const auto& Names, size_t Index, Recorded How>
void before(void*, ze_result_t, void*, void**) {
  begin_call(Names[Index], How);
}

template <Recorded How>
void after(void*, ze_result_t, void*, void**) {
  if (const OpenCall* open = open_call()) end_call(*open, How);
}

template <const auto& Names, Recorded How>
void watch_all() {
  []<size_t... Index>(std::index_sequence<Index...>) {
    (register_callbacks(Names[Index], reinterpret_cast<void*>(before<Names, Index, How>),
                        reinterpret_cast<void*>(after<How>)),
     ...);
  }
  (std::make_index_sequence<std::size(Names)>());
}

}  // namespace

void watch_plain_calls() {
  watch_all<kWaits, Recorded::kAsWait>();
  watch_all<kSubmitOrManage, Recorded::kAlways>();
  if (tracer.wants_all_calls()) watch_all<kOthers, Recorded::kAlways>();
}

}  // namespace wavelens::level_zero
