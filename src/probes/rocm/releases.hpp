// What differs between the releases of rocprofiler-sdk that one build serves. No one release's headers can
// say it, so it is spelled out, and a build with the real headers checks the part that they know.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef WAVELENS_HAS_ROCM
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__  // NOLINT(bugprone-reserved-identifier)
#endif
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#else
#include "probes/rocm/rocprofiler_abi.h"
#endif

namespace wavelens::rocm {

// The SDK's own version in each release of ROCm.
constexpr uint32_t kRocm62 = 400;
constexpr uint32_t kRocm63 = 500;
constexpr uint32_t kRocm64 = 600;
constexpr uint32_t kRocm70 = 10000;
constexpr uint32_t kNextMajorVersion = 20000;

// Callbacks take it by value, so each layout needs a function of its own.
template <class Correlation>
struct CallbackRecord {
  rocprofiler_context_id_t context_id;
  uint64_t thread_id;
  Correlation correlation_id;
  rocprofiler_callback_tracing_kind_t kind;
  rocprofiler_tracing_operation_t operation;
  rocprofiler_callback_phase_t phase;
  void* payload;
};

struct Correlation6 {
  uint64_t internal;
  uint64_t external;
};

struct Correlation7 {
  uint64_t internal;
  uint64_t external;
  uint64_t ancestor;
};

// From ROCm 6.3.
constexpr auto kRcclCalls = static_cast<rocprofiler_callback_tracing_kind_t>(14);

// From ROCm 6.4. Earlier headers give the enumeration no room for it, so it is not a constant of that type.
constexpr uint32_t kAllocations = 16;
enum AllocationOperation { kAllocate = 1, kAllocateVirtual = 2, kFree = 3, kFreeVirtual = 4 };

struct AllocationData {
  uint64_t unused[3];
  rocprofiler_agent_id_t agent_id;
  uint64_t address;
  uint64_t allocation_size;
};

// Likewise. Before, the word is padding.
constexpr size_t kAgentVisibilityOffset = 292;
constexpr uint32_t kVisibleToHip = 2;

// The arguments of a HIP, HSA or RCCL call follow the size of its payload.
constexpr size_t kArgumentsOffset = 8;

#ifndef WAVELENS_HAS_ROCM
constexpr uint32_t kOldestVersion = kRocm63;
#else
constexpr uint32_t kOldestVersion = ROCPROFILER_VERSION < kRocm63 ? kRocm62 : kRocm63;

#define WAVELENS_SAME_PLACE(ours, theirs, member) \
  static_assert(offsetof(ours, member) == offsetof(theirs, member))
using OwnRecord =
    CallbackRecord<std::conditional_t<(ROCPROFILER_VERSION < kRocm70), Correlation6, Correlation7> >;
static_assert(ROCPROFILER_VERSION >= kRocm62 && ROCPROFILER_VERSION < kNextMajorVersion,
              "This rocprofiler-sdk is not known. Configure with -DWAVELENS_ROCM=OFF.");
static_assert(sizeof(OwnRecord) == sizeof(rocprofiler_callback_tracing_record_t));
WAVELENS_SAME_PLACE(OwnRecord, rocprofiler_callback_tracing_record_t, correlation_id.internal);
WAVELENS_SAME_PLACE(OwnRecord, rocprofiler_callback_tracing_record_t, kind);
WAVELENS_SAME_PLACE(OwnRecord, rocprofiler_callback_tracing_record_t, operation);
WAVELENS_SAME_PLACE(OwnRecord, rocprofiler_callback_tracing_record_t, phase);
WAVELENS_SAME_PLACE(OwnRecord, rocprofiler_callback_tracing_record_t, payload);
static_assert(kArgumentsOffset == offsetof(rocprofiler_callback_tracing_hip_api_data_t, args));
static_assert(kArgumentsOffset == offsetof(rocprofiler_callback_tracing_hsa_api_data_t, args));

#if ROCPROFILER_VERSION >= 500
static_assert(kRcclCalls == ROCPROFILER_CALLBACK_TRACING_RCCL_API);
static_assert(kArgumentsOffset == offsetof(rocprofiler_callback_tracing_rccl_api_data_t, args));
#endif

#if ROCPROFILER_VERSION >= 600
static_assert(kAllocations == ROCPROFILER_CALLBACK_TRACING_MEMORY_ALLOCATION);
static_assert(+kAllocate == +ROCPROFILER_MEMORY_ALLOCATION_ALLOCATE &&
              +kFree == +ROCPROFILER_MEMORY_ALLOCATION_FREE);
static_assert(+kAllocateVirtual == +ROCPROFILER_MEMORY_ALLOCATION_VMEM_ALLOCATE);
static_assert(+kFreeVirtual == +ROCPROFILER_MEMORY_ALLOCATION_VMEM_FREE);
WAVELENS_SAME_PLACE(AllocationData, rocprofiler_callback_tracing_memory_allocation_data_t, agent_id);
WAVELENS_SAME_PLACE(AllocationData, rocprofiler_callback_tracing_memory_allocation_data_t, address);
WAVELENS_SAME_PLACE(AllocationData, rocprofiler_callback_tracing_memory_allocation_data_t, allocation_size);
static_assert(kAgentVisibilityOffset == offsetof(rocprofiler_agent_v0_t, runtime_visibility));
#ifndef __clang__  // it cannot cast bit fields at compile time
static_assert(kVisibleToHip == __builtin_bit_cast(uint32_t, rocprofiler_agent_runtime_visiblity_t{.hip = 1}));
#endif
#endif
#endif

}  // namespace wavelens::rocm
