// The probe stands between the loader and the drivers, in a table of hooks that each of its parts adds to.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "probes/gpu/ledger.hpp"

namespace wavelens::opencl {

// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): constinit rules that out
inline constinit gpu::Tracer tracer(ring::GpuSource::kOpenCl);

// The functions that would have served this object without us.
const cl_icd_dispatch& next(const void* object);

// Starts recording in this process, unless that has been done.
void ensure_started();

void add_plain_hooks(cl_icd_dispatch& hooks);
void add_queue_hooks(cl_icd_dispatch& hooks);
void add_wait_hooks(cl_icd_dispatch& hooks);
void add_kernel_hooks(cl_icd_dispatch& hooks);
void add_memory_hooks(cl_icd_dispatch& hooks);
void add_transfer_hooks(cl_icd_dispatch& hooks);

// Guards what the probe knows of queues, devices, kernels and memory. No driver is called under it, for a
// driver may call the program back under locks of its own.
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers)
inline constinit pthread_mutex_t objects_lock = PTHREAD_MUTEX_INITIALIZER;

// Records a call for as long as it lives.
class TracedCall {
 public:
  explicit TracedCall(const gpu::Call& call, bool is_wanted = true) : call_(call), is_wanted_(is_wanted) {
    ensure_started();
    is_measured_ = is_wanted && tracer.enter(call_);
  }
  TracedCall(const TracedCall&) = delete;
  TracedCall& operator=(const TracedCall&) = delete;
  ~TracedCall() {
    if (is_wanted_) tracer.leave(call_);
  }

  bool is_measured() const { return is_measured_; }
  uint64_t correlation() const { return call_.correlation; }
  void set_bytes(int64_t bytes) { call_.bytes = bytes; }

 private:
  gpu::Call call_;
  bool is_wanted_;
  bool is_measured_;
};

// For a call that neither submits work, waits for it nor manages memory.
inline TracedCall minor_call(const char* name) {
  return TracedCall({name}, tracer.wants_all_calls());
}

// The answer of one of the clGet...Info functions, or `otherwise` if it has none.
template <class Value, class Function, class... Arguments>
Value ask(Value otherwise, Function function, Arguments... arguments) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
  return function(arguments..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : otherwise;
}

}  // namespace wavelens::opencl
