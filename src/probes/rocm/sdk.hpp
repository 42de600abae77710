// The SDK that loaded the probe, and what all of the probe's parts share.
#pragma once

#include <cerrno>
#include <span>

#include "probes/gpu/tracer.hpp"
#include "probes/rocm/releases.hpp"

#define WAVELENS_SDK_FUNCTIONS(X)                      \
  X(is_initialized)                                    \
  X(get_timestamp)                                     \
  X(query_available_agents)                            \
  X(create_context)                                    \
  X(start_context)                                     \
  X(stop_context)                                      \
  X(create_buffer)                                     \
  X(flush_buffer)                                      \
  X(configure_buffer_tracing_service)                  \
  X(configure_callback_tracing_service)                \
  X(configure_external_correlation_id_request_service) \
  X(iterate_callback_tracing_kind_operations)          \
  X(query_callback_tracing_kind_operation_name)

namespace wavelens::rocm {

struct Sdk {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define WAVELENS_DECLARE(name) decltype(&rocprofiler_##name) name = nullptr;
  WAVELENS_SDK_FUNCTIONS(WAVELENS_DECLARE)
#undef WAVELENS_DECLARE
  uint32_t version = 0;
  rocprofiler_context_id_t calls{};  // always on
  rocprofiler_context_id_t work{};   // off during a long pause, as it slows each dispatch
  rocprofiler_buffer_id_t buffer{};

  // From the library with this code, whatever its name. False if any is missing.
  bool load(const void* code);
};

// NOLINTBEGIN(bugprone-dynamic-static-initializers): constinit rules that out
extern constinit Sdk sdk;
extern constinit gpu::Tracer tracer;
// NOLINTEND(bugprone-dynamic-static-initializers)

constexpr bool succeeded(rocprofiler_status_t status) {
  return status == ROCPROFILER_STATUS_SUCCESS;
}

// A location is a bus, a device and a function.
constexpr gpu::DeviceKey key_of(uint32_t domain, uint32_t location) {
  return ring::pci_device(domain, location >> 8, location >> 3, location);
}

// On the clock that stamps the SDK's records.
int64_t now_ns();

// Both are null if the library is not loaded.
const void* hip_code();
void* hsa_function(const char* name);

// Starts the tracer if need be. False in a child that was forked after its parent had used a GPU: what the
// SDK holds there is the parent's.
bool is_ready();
void note_gpu_use();
void prepare_for_forks();
// Passes on the last records. Nothing of the SDK's is called afterwards.
void finish();

// Guards all of the probe's tables. Call nothing of the SDK's under it.
class Locked {
 public:
  Locked();
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked();
};

struct ErrnoKept {
  int saved = errno;
  ~ErrnoKept() { errno = saved; }
};

struct Callback {
  uint64_t correlation;
  rocprofiler_tracing_operation_t operation;
  bool is_entry;  // or the loading of something
  const void* payload;
  const void* subject;  // as given to subscribe

  template <class Payload>
  const Payload& as() const {
    return *static_cast<const Payload*>(payload);
  }
};

// With no operations, it is to all of them.
bool subscribe(uint32_t kind, void (*handle)(const Callback&),
               std::span<rocprofiler_tracing_operation_t> operations = {}, const void* subject = nullptr);

}  // namespace wavelens::rocm
