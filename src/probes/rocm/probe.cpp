// rocprofiler-sdk loads this library, named by ROCP_TOOL_LIBRARIES, when HIP, HSA or ROCTx first starts.

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "probes/rocm/agents.hpp"
#include "probes/rocm/calls.hpp"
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
      trace_calls() && trace_markers() && trace_memory() && trace_work() &&
      succeeded(sdk.start_context(sdk.calls)) && succeeded(sdk.start_context(sdk.work)))
    return 0;
  tracer.report_loss("ROCm was not recorded, because rocprofiler-sdk refused to trace it", kRemedy);
  return -1;
}

void finalize(void*) {
  const ErrnoKept kept;
  finish();
}

bool is_loaded(const char* library) {
  return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

// AMD's OpenCL runs on HSA, and the OpenCL probe records that work already.
bool serves_only_opencl() {
  const char* layers = std::getenv("OPENCL_LAYERS");
  return layers != nullptr && std::strstr(layers, "libwavelens_opencl") != nullptr &&
         (is_loaded("libamdocl64.so.2") || is_loaded("libamdocl64.so")) && hip_code() == nullptr;
}

bool connect(uint32_t version, const void* caller) {
  if (!tracer.connect() || serves_only_opencl()) return false;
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
  const bool is_connected = connect(version, __builtin_return_address(0));
  dlerror();  // the program must not find the search's failures there
  return is_connected ? &result : nullptr;
}
