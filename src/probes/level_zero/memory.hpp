#pragma once

#include "probes/level_zero/probe.hpp"

namespace wavelens::level_zero {

// Of the region, or with none of the whole image. -1 if that cannot be told.
int64_t image_bytes(ze_image_handle_t image, const ze_image_region_t* region);

}  // namespace wavelens::level_zero
