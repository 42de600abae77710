// The probe is a tracer of the loader's tracing layer, which calls it before and after each function.
#pragma once

#include <level_zero/layers/zel_tracing_api.h>
#include <level_zero/layers/zel_tracing_register_cb.h>

#include "probes/gpu/ledger.hpp"

namespace wavelens::level_zero {

// The loader's functions that the probe itself calls.
// clang-format off
#define WAVELENS_ZE_FUNCTIONS(F)                                                                        \
  F(zeDeviceGet) F(zeDeviceGetProperties) F(zeDeviceGetComputeProperties) F(zeDevicePciGetPropertiesExt) \
  F(zeDeviceGetCommandQueueGroupProperties) F(zeDeviceGetGlobalTimestamps) F(zeEventPoolCreate)         \
  F(zeEventPoolDestroy) F(zeEventCreate) F(zeEventDestroy) F(zeEventHostReset) F(zeEventQueryStatus)    \
  F(zeEventQueryKernelTimestamp) F(zeCommandListAppendBarrier) F(zeCommandListAppendQueryKernelTimestamps) \
  F(zeKernelGetProperties) F(zeMemAllocHost) F(zeMemFree) F(zeMemGetAllocProperties)
// clang-format on

struct Api {
#define WAVELENS_ZE_MEMBER(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  WAVELENS_ZE_FUNCTIONS(WAVELENS_ZE_MEMBER)
#undef WAVELENS_ZE_MEMBER
};

// NOLINTBEGIN(bugprone-dynamic-static-initializers): constinit rules that out
inline constinit Api api{};
inline constinit gpu::Tracer tracer(ring::GpuSource::kLevelZero);
// Guards all that the probe knows. It is never held across a call of the program's.
inline constinit pthread_mutex_t state_lock = PTHREAD_MUTEX_INITIALIZER;
// NOLINTEND(bugprone-dynamic-static-initializers)

struct Exclusive : gpu::Locked {
  Exclusive() : Locked(tracer, state_lock) {}
};

struct Marker;
struct Run;

// The call that this thread is in. The layer does not trace one call inside another.
struct OpenCall {
  gpu::Call call;
  bool is_measured;
  uint64_t start_ticks;

  Run* run;                          // that an append to an immediate list began
  Marker* marker;                    // that stands in for the program's event
  ze_event_handle_t programs_event;  // if the call is timed
  bool is_timed;
  size_t replayed;            // how many runs an execution began
  ze_event_pool_desc_t pool;  // passed in place of the program's
};

enum class Recorded : uint8_t { kWithAllCalls, kAlways, kWithWork, kAsSubmit, kAsReplay, kAsWait };

// Null on the thread that collects, whose calls are the probe's own.
OpenCall* begin_call(const char* name, Recorded how);
OpenCall* open_call();
void end_call(const OpenCall& open, Recorded how);

// A function that the loader does not know is passed over. `name` is the function's.
void register_callbacks(const char* name, void* before, void* after);

// `before` may change the arguments. `after` is told whether the call succeeded.
template <class Params>
struct Handlers {
  void (*before)(Params& params, OpenCall& open) = nullptr;
  void (*after)(Params& params, OpenCall& open, bool has_succeeded) = nullptr;
};

// Each function has a type of its own for its parameters.
template <class Params>
void watch(const char* function, Recorded recorded, Handlers<Params> given) {
  // NOLINTBEGIN(bugprone-dynamic-static-initializers): they start as zeros
  static const char* name;
  static Recorded how;
  static Handlers<Params> handlers;
  // NOLINTEND(bugprone-dynamic-static-initializers)
  name = function;
  how = recorded;
  handlers = given;
  const auto before = [](Params* params, ze_result_t, void*, void**) {
    OpenCall* open = begin_call(name, how);
    if (open == nullptr || handlers.before == nullptr) return;
    const Exclusive exclusive;
    handlers.before(*params, *open);
  };
  const auto after = [](Params* params, ze_result_t result, void*, void**) {
    OpenCall* open = open_call();
    if (open == nullptr) return;
    if (handlers.after != nullptr) {
      const Exclusive exclusive;
      handlers.after(*params, *open, result == ZE_RESULT_SUCCESS);
    }
    end_call(*open, how);
  };
  register_callbacks(function, reinterpret_cast<void*>(+before), reinterpret_cast<void*>(+after));
}

void watch_plain_calls();
void watch_events();
void watch_lists();
void watch_commands();
void watch_memory();

// Whether a descriptor's chain of extensions has one of this type.
inline bool has_extension(const void* chain, uint32_t type) {
  for (const auto* each = static_cast<const ze_base_desc_t*>(chain); each != nullptr;
       each = static_cast<const ze_base_desc_t*>(each->pNext)) {
    if (each->stype == type) return true;
  }
  return false;
}

}  // namespace wavelens::level_zero
