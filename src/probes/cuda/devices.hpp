#pragma once

#include <cstdint>

#include "probes/gpu/occupancy.hpp"

namespace wavelens::cuda {

struct Device {
  gpu::DeviceKey key;
  gpu::UnitLimits unit;
};

// Asks the driver about a device on which a context has been made, and tells the recorder.
void learn_device(void* driver, uint32_t ordinal);
// Pinned memory may name no device, and then belongs to the first that is in use.
const Device& device_of(uint32_t ordinal);

}  // namespace wavelens::cuda
