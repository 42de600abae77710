// Before ROCm 6.4 the SDK does not tell of allocations, so HSA is asked whose each block is.
#pragma once

#include <optional>

#include "probes/gpu/work.hpp"

namespace wavelens::rocm {

// A processor's has no bus. Empty if HSA does not know the address. The SDK traces the calls that this makes.
std::optional<gpu::DeviceKey> owner_of(uint64_t address);

}  // namespace wavelens::rocm
