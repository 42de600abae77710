#include "probes/rocm/detail/kinds.hpp"

#include "probes/gpu/launch_choice.hpp"
#include "probes/rocm/calls.hpp"
#include "probes/rocm/faults.hpp"

namespace wavelens::rocm {

constinit gpu::Plan plan;
constinit gpu::Measurements measurements(tracer);

namespace {

constinit gpu::LaunchChoice choice(plan);

}  // namespace

void set_up_detail() {
  const ring::GpuDetail kind = tracer.host().session->gpu_detail;
  if (witness.dumps_waves()) detail = set_up_waves();
  if (kind == ring::GpuDetail::kNone) return;
  if (sdk.version < kRocm70 || !services.load())
    return gpu::refuse_detail(tracer, "the program's rocprofiler-sdk is too old for it", "Use ROCm 7.");
  if (!plan.read(std::getenv(ring::kGpuPlanVariable)))
    return tracer.report_loss(gpu::kNoPlanReason, gpu::kNoPlanRemedy);
  detail = kind == ring::GpuDetail::kPcSamples        ? set_up_pc_sampling()
           : kind == ring::GpuDetail::kKernelCounters ? set_up_kernel_counters()
           : kind == ring::GpuDetail::kDeviceCounters ? set_up_device_counters()
                                                      : set_up_thread_trace();
}

bool check(rocprofiler_status_t status, const char* loss, const char* remedy) {
  if (succeeded(status)) return true;
  tracer.report_loss(
      gpu::Sentence("%s, because rocprofiler-sdk said: %s", loss, services.words_for(status)).text, remedy);
  return false;
}

void report_refused_counter(void*, const char* cause, const char* remedy) {
  tracer.report_loss(cause, remedy);
}

// The recorder never hears of a pause's launches, nor of HIP's copies and memsets as kernels.
bool is_chosen(const Kernel& kernel, const Gpu& device) {
  const Role role = open_role();
  if ((role == Role::kCopy || role == Role::kMemset) && kernel.name.starts_with("__amd_rocclr_"))
    return false;
  return measurements.wants_samples_of(open_correlation()) &&
         choice.admits(kernel.name.empty() ? "" : kernel.name.data(), device.ordinal);
}

}  // namespace wavelens::rocm
