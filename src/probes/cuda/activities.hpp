#pragma once

#include <cupti_activity.h>

#include "probes/gpu/delivery.hpp"

namespace wavelens::cuda {

constexpr CUpti_ActivityKind kActivityKinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                                 CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                                 CUPTI_ACTIVITY_KIND_MEMSET};

// Passes on a record of one of those kinds, and ignores any other.
void translate(const CUpti_Activity& record, gpu::Delivery& delivery);

}  // namespace wavelens::cuda
