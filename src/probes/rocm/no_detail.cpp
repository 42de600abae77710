// Stands in for `detail/` where the headers are too old for it.

#include "probes/gpu/measurements.hpp"
#include "probes/rocm/detail.hpp"
#include "probes/rocm/faults.hpp"

namespace wavelens::rocm {

void set_up_detail() {
  if (witness.dumps_waves()) {
    tracer.report_loss(
        "the state of waves was not read, because wavelens was built with the headers of ROCm 6",
        "Build it again with ROCm 7's, or with none.");
  }
  gpu::refuse_detail(tracer, "wavelens was built with the headers of ROCm 6",
                     "Build it again with ROCm 7's, or with none.");
}

}  // namespace wavelens::rocm
