#include "probes/cuda/detail/kinds.hpp"

#include <cstdlib>

namespace wavelens::cuda {

constinit gpu::Plan plan;
constinit gpu::Measurements measurements(tracer);

const Detail* choose_detail(void* library, void* driver) {
  const ring::GpuDetail kind = tracer.host().session->gpu_detail;
  if (kind == ring::GpuDetail::kNone) return nullptr;
  if (kind == ring::GpuDetail::kThreadTrace) {
    tracer.report_loss("NVIDIA's GPUs have no thread trace", "Use --gpu-pc-sampling for them.");
    return nullptr;
  }
  if (!plan.read(std::getenv(ring::kGpuPlanVariable))) {
    tracer.report_loss(gpu::kNoPlanReason, gpu::kNoPlanRemedy);
    return nullptr;
  }
  use_libraries(library, driver);
  return kind == ring::GpuDetail::kPcSamples        ? pc_sampling()
         : kind == ring::GpuDetail::kKernelCounters ? kernel_counters()
                                                    : device_counters();
}

bool check(const Outcome& outcome, const char* loss) {
  if (outcome) return true;
  tracer.report_loss(gpu::Sentence("%s, because %s failed with %s", loss, outcome.call, outcome.error()).text,
                     outcome.remedy());
  return false;
}

void report_refused_counter(void*, const char* cause, const char* remedy) {
  tracer.report_loss(cause, remedy);
}

uint32_t ordinal_of(CUcontext context) {
  uint32_t ordinal = 0;
  cupti.device_id(context, &ordinal);
  return ordinal;
}

void flush_before_cupti_ends() {
  std::atexit(gpu::stop_flushing);
}

}  // namespace wavelens::cuda
