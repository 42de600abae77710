#include "probes/rocm/hsa_faults.hpp"

#include "probes/rocm/fault_abi.h"

namespace wavelens::rocm {
namespace {

const char* memory_fault_text(uint32_t reasons) {
  if ((reasons & (HSA_AMD_MEMORY_FAULT_DRAMECC | HSA_AMD_MEMORY_FAULT_SRAMECC)) != 0)
    return "uncorrectable memory error";
  if ((reasons & HSA_AMD_MEMORY_FAULT_READ_ONLY) != 0)
    return "illegal memory access: a write to a read-only page";
  if ((reasons & HSA_AMD_MEMORY_FAULT_NX) != 0)
    return "illegal memory access: a jump to a page that is not code";
  if ((reasons & HSA_AMD_MEMORY_FAULT_HOST_ONLY) != 0)
    return "illegal memory access: the page is only the host's";
  if ((reasons & HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT) != 0)
    return "illegal memory access: the page is not mapped";
  return "illegal memory access";
}

// Success would tell HSA that the fault has been dealt with, and the program would go on.
hsa_status_t on_event(const hsa_amd_event_t* event, void* data) {
  const auto on_fault = reinterpret_cast<OnFault>(data);
  if (event->event_type == HSA_AMD_GPU_MEMORY_FAULT_EVENT)
    on_fault(memory_fault_text(event->memory_fault.fault_reason_mask), event->memory_fault.virtual_address);
  if (event->event_type == HSA_AMD_GPU_HW_EXCEPTION_EVENT)
    on_fault("the GPU hung or failed, and was reset", std::nullopt);
  return HSA_STATUS_ERROR;
}

}  // namespace

bool watch_hsa_faults(void* enrol, OnFault on_fault) {
  return enrol != nullptr && reinterpret_cast<decltype(&hsa_amd_register_system_event_handler)>(enrol)(
                                 on_event, reinterpret_cast<void*>(on_fault)) == HSA_STATUS_SUCCESS;
}

}  // namespace wavelens::rocm
