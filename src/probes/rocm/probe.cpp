// The probe as a tool of rocprofiler-sdk, which starts at the first call of HIP, HSA, ROCTx or RCCL.

#include <dlfcn.h>

#include "probes/rocm/agents.hpp"
#include "probes/rocm/calls.hpp"
#include "probes/rocm/detail.hpp"
#include "probes/rocm/faults.hpp"
#include "probes/rocm/joining.hpp"
#include "probes/rocm/markers.hpp"
#include "probes/rocm/memory.hpp"
#include "probes/rocm/work.hpp"

namespace wavelens::rocm {
namespace {

constexpr char kRemedy[] =
    "Use ROCm 6.3 to 7, or a newer wavelens. For ROCm 6.2, build wavelens with ROCM_PATH set.";

// Services can be set up only now. With no context started, a failure leaves the program alone.
int initialize(rocprofiler_client_finalize_t, void*) {
  const ErrnoKept kept;
  prepare_for_forks();
  if (find_gpus() && succeeded(sdk.create_context(&sdk.calls)) && succeeded(sdk.create_context(&sdk.work)) &&
      trace_calls() && trace_markers() && trace_memory() && trace_work()) {
    set_up_detail();
    trace_faults();
    if (succeeded(sdk.start_context(sdk.calls)) && succeeded(sdk.start_context(sdk.work))) return 0;
  }
  tracer.report_loss("ROCm was not recorded, because rocprofiler-sdk refused to trace it", kRemedy);
  return -1;
}

void finalize(void*) {
  const ErrnoKept kept;
  finish();
}

bool connect(uint32_t version, const void* caller) {
  if (!tracer.connect()) return false;
  sdk.version = version;
  if (version >= kOldestVersion && version < kNextMajorVersion && sdk.load(caller)) return true;
  tracer.report_loss(
      "ROCm was not recorded, because this wavelens does not know its release of rocprofiler-sdk", kRemedy);
  return false;
}

}  // namespace
}  // namespace wavelens::rocm

// The client's name is left unset, as its place has moved.
extern "C" [[gnu::visibility("default")]] rocprofiler_tool_configure_result_t* rocprofiler_configure(
    uint32_t version, const char* /*runtime_version*/, uint32_t /*priority*/,
    rocprofiler_client_id_t* /*client_id*/) {
  using namespace wavelens::rocm;
  static constinit rocprofiler_tool_configure_result_t result{sizeof result, initialize, finalize, nullptr};
  const ErrnoKept kept;
  note_joined();
  const bool is_connected = connect(version, __builtin_return_address(0));
  dlerror();  // the program must not find the search's failures there
  return is_connected ? &result : nullptr;
}
