#include "probes/rocm/faults.hpp"

#include "probes/rocm/calls.hpp"
#include "probes/rocm/hsa_faults.hpp"
#include "probes/rocm/work.hpp"

namespace wavelens::rocm {

constinit gpu::Witness witness(tracer);

namespace {

// The process is about to be aborted, and the kernels that have finished are no suspects.
void on_fault(const char* reason, std::optional<uint64_t> address) {
  const ErrnoKept kept;
  if (!is_ready()) return;
  sdk.flush_buffer(sdk.buffer);
  witness.note_fault(reason, address);
}

// HSA takes a handler only once it has started, which a dispatch proves.
void on_dispatch(const Callback& callback) {
  static constinit std::atomic<bool> is_watching = false;
  if (!callback.is_entry || !is_ready()) return;
  if (!is_watching.load(std::memory_order_relaxed) && !is_watching.exchange(true) &&
      !watch_hsa_faults(hsa_function("hsa_amd_register_system_event_handler"), on_fault)) {
    tracer.report_loss("HSA refused to tell of memory faults", "Run no other GPU debugger at the same time.");
  }
  if (open_correlation() == 0) return;  // by a doorbell, and so with no call to give it a path
  const auto& info = callback.as<rocprofiler_callback_tracing_kernel_dispatch_data_t>().dispatch_info;
  const std::string_view name = find_kernel(info.kernel_id).name;
  witness.note_launch(open_correlation(), {info.agent_id.handle, info.queue_id.handle},
                      open_role() == Role::kGraphLaunch ? ""
                      : name.empty()                    ? "[unnamed kernel]"
                                                        : name);
}

}  // namespace

void trace_faults() {
  rocprofiler_tracing_operation_t operations[] = {ROCPROFILER_KERNEL_DISPATCH_ENQUEUE};
  if (!witness.is_on() || subscribe(ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, on_dispatch, operations))
    return;
  tracer.report_loss("GPU faults were not watched for, because rocprofiler-sdk refused",
                     "Use ROCm 6.3 to 7.");
}

}  // namespace wavelens::rocm
