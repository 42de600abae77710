// Stands in for `detail/` where the headers are too old for it.
#if !__has_include(<cupti_range_profiler.h>)

#include "probes/cuda/detail.hpp"
#include "probes/cuda/library.hpp"

namespace wavelens::cuda {

const Detail* choose_detail(void*, void*) {
  if (tracer.host().session->gpu_detail == ring::GpuDetail::kNone) return nullptr;
  tracer.report_loss("nothing was measured inside kernels, because wavelens was built with CUDA before 12.6",
                     "Build it again with CUDA_HOME set to a later toolkit.");
  return nullptr;
}

}  // namespace wavelens::cuda

#endif
