#pragma once

#include <cupti_activity.h>

#include "probes/gpu/delivery.hpp"

namespace wavelens::cuda {

// Passes on one of CUPTI's records, or ignores it if its kind is unknown.
void translate(const CUpti_Activity& record, gpu::Delivery& delivery);

}  // namespace wavelens::cuda
